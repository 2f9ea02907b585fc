/* Which ranks sent each other the most. */
#pragma once

#include "profile/mpi_summary.h"

/* Up to `most` of the struct mpi_pair_summary in `pairs`, by bytes and then by messages. The caller
 * owns the array, which points into `pairs`. */
GPtrArray *mpi_pairs__busiest(const GArray *pairs, guint most);
