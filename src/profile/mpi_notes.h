/* Why MPI's figures are not exact, in words. */
#pragma once

#include "profile/mpi_summary.h"

/* Whole sentences (char *). `gaps` are those of the summary's ranks. The caller owns the array. */
GPtrArray *mpi_notes__compose(const struct mpi_summary *summary, const struct gaps *gaps);
