#pragma once

#include "steps.h"

/* Copies a vector from rank 0 to rank 1 with pdcopy_, on a new grid. Rank 0 sends 8 elements, so
 * a `room` of fewer makes MPI call rank 1's error handler. */
EXPORT void copy_across(int room);
