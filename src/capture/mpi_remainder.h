/* Makes a process's MPI entries add up to its tallies. */
#pragma once

#include "profile/profile.h"

/* Calls that were counted but are in no entry go into one of unknown size and partner, and sends
 * among them into the unknown pair. So does the time of calls that have not returned. */
void mpi_remainder__add(const struct profile *profile, struct process *record);
