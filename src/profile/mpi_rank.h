/* One rank's MPI figures, each with its quality. */
#pragma once

#include "profile/mpi_summary.h"

/* One routine of the rank. */
struct mpi_rank_call {
    const struct routine_summary *row;
    struct mpi_traffic traffic;
    bool moves_data;
};

struct mpi_rank_view {
    struct mpi_rank_summary totals;
    struct summary *summary; /* of the process */
    GArray *calls;           /* struct mpi_rank_call, the longest first */
    const struct mpi_entry *entries;
    unsigned entry_count;
    bool all_targeted;
    bool complete;         /* every MPI call was counted */
    bool sends_complete;   /* every send was */
    bool regions_complete; /* every MPI_Pcontrol was */
    bool sends_timed;      /* each send that was counted has its time */
    bool bytes_missed;     /* routines without a row may have moved data */
    bool overflowed;
    struct figure send_time;
    GHashTable *places; /* routine -> 1 + its place in `calls` */
};

/* What each library of the profile holds, for mpi_rank_view__init. The caller owns the result. */
uint8_t *mpi_rank_view__survey(const struct profile *profile);

void mpi_rank_view__init(struct mpi_rank_view *view, const struct summary *whole,
                         const uint8_t *survey, const struct process *process);
void mpi_rank_view__clear(struct mpi_rank_view *view);

/* NULL if the rank has no calls of that routine. */
const struct mpi_rank_call *mpi_rank_view__call(const struct mpi_rank_view *view, uint32_t routine);

/* The figures of one of its entries, whose routine must have calls. */
struct mpi_traffic mpi_rank_view__entry(const struct mpi_rank_view *view,
                                        const struct mpi_entry *entry);

/* The figures of one of its pairs, as if no send had an unknown receiver. */
struct mpi_traffic mpi_rank_view__pair(const struct mpi_rank_view *view,
                                       const struct mpi_pair *pair);

/* Whether point-to-point messages go uncounted while the routine does. */
bool mpi_call__sends(const char *name);
