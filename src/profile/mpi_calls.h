/* MPI's figures routine by routine, while ranks are being added. For this folder alone. */
#pragma once

#include "profile/mpi_rank.h"

struct mpi_calls {
    GPtrArray *rows;     /* struct mpi_call_summary */
    GHashTable *by_name; /* since launches can differ in their MPI library */
};

struct mpi_calls mpi_calls__start(void);

/* It is added if it is new. */
struct mpi_call_summary *mpi_calls__row(struct mpi_calls *calls,
                                        const struct mpi_rank_call *of_rank);

void mpi_calls__add_rank(struct mpi_calls *calls, const struct mpi_rank_view *view);

/* A rank with a gap in a routine may have called it, though it has no row to show for that. */
void mpi_calls__allow_for(struct mpi_calls *calls, const struct profile *profile,
                          const struct gaps *gaps);

/* After the last rank: completes the rows, and sums their sizes in the summary. `bytes_missed` says
 * that routines without a row may have moved data. */
void mpi_calls__settle(struct mpi_calls *calls, struct mpi_summary *summary, bool bytes_missed);

/* Returns the rows, the longest first, which the caller owns, and frees the rest. */
GPtrArray *mpi_calls__finish(struct mpi_calls *calls);
