/* MPI's figures region by region, while ranks are being added. For this folder alone. */
#pragma once

#include "profile/mpi_calls.h"

struct mpi_regions *mpi_regions__start(const struct profile *profile);
void mpi_regions__add_rank(struct mpi_regions *regions, const struct mpi_rank_view *view);

/* Returns the rows of mpi_summary.regions, which the caller owns, and frees the rest. `overall` has
 * the calls of all the `ranks`, in a region or not. */
GPtrArray *mpi_regions__finish(struct mpi_regions *regions, const struct mpi_calls *overall,
                               uint64_t ranks);
