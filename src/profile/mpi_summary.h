/* The figures that reports show for MPI. Making them takes time in proportion to the profile's
 * size, apart from sorting. Texts and processes are the profile's. */
#pragma once

#include "profile/mpi_launches.h"
#include "profile/summary.h"

/* Calls, messages or bytes: exact, a lower bound or unknown. */
struct mpi_count {
    uint64_t value;
    enum quality quality;
};

struct mpi_traffic {
    struct mpi_count calls, bytes;
    struct figure time;
};

/* One quantity over the ranks. Folded processes are in the total and the mean alone. */
struct mpi_spread {
    double total, mean, min, max;
    enum quality quality;
    int min_rank, max_rank;  /* -1 if unknown */
    uint64_t ranks, singles; /* that were added; those of them that were not folded */
};

/* The calls that moved from `bytes` up to mpi_size__end(bytes) each. */
struct mpi_size_summary {
    uint64_t bytes; /* the first member, which sorts it */
    struct mpi_traffic traffic;
};

struct mpi_call_summary {
    const char *name;
    struct mpi_traffic traffic;
    bool moves_data;
    bool outside_wall; /* MPI_Init or MPI_Finalize: in no share, and not in the MPI time */
    /* The rest is not filled in for a region's calls. */
    struct mpi_spread time_ns;
    GArray *sizes;                        /* struct mpi_size_summary, the smallest first */
    struct mpi_traffic unsized, overflow; /* the calls that move data and are in no size */
    uint64_t most_unsized;                /* no call in `unsized` moved more bytes */
};

struct mpi_rank_summary {
    const struct process *process; /* it has the rank, which can be -1 */
    guint launch;                  /* index into mpi_summary.launches */
    uint64_t wall_ns;
    /* What its shares are shares of: wall_ns, or more if several threads called MPI. */
    uint64_t span_ns;
    struct mpi_traffic traffic; /* all of MPI */
    struct figure numerical;    /* in the other profiled routines */
    double flops;
    enum quality flops_quality;
};

/* What holds for a whole run and for a region alike. */
struct mpi_totals {
    struct mpi_traffic traffic;
    uint64_t span_ns; /* over all ranks: what shares are shares of */
    struct mpi_spread wall_ns, time_ns, share, calls, bytes; /* a share is from 0 to 1 */
    GPtrArray *by_call; /* struct mpi_call_summary, the longest first */
};

/* A call is only in the innermost region around it. Spreads are over the ranks that entered. */
struct mpi_region_summary {
    const char *name;
    struct mpi_count ranks, entries;
    struct mpi_totals totals;
};

/* Point-to-point sends; `calls` are the messages, and `time` is the sender's in those calls. */
struct mpi_pair_summary {
    int32_t from, to;
    struct mpi_traffic traffic;
};

struct mpi_summary {
    const struct summary *whole;
    GPtrArray *launches; /* struct mpi_launch: all of the profile's */
    uint32_t size;       /* every rank, sender and receiver is below this */
    GArray *ranks;       /* struct mpi_rank_summary, by launch and rank */
    struct mpi_totals totals;
    struct mpi_spread numerical_ns, memory_bytes, flops;
    GArray *sizes;                        /* struct mpi_size_summary, over all calls */
    struct mpi_traffic unsized, overflow; /* likewise */
    GPtrArray *regions;                   /* struct mpi_region_summary, the longest first */
    GArray *pairs;           /* struct mpi_pair_summary, by `from`, then `to`; only those used */
    struct mpi_traffic sent; /* all point-to-point sends, `unpaired` included */
    struct mpi_traffic unpaired; /* those whose sender or receiver has no known rank */
    bool all_targeted;           /* the whole group MPI was, not just some of its routines */
    bool pairs_complete;         /* no message of these ranks is missing from `pairs` */
    GPtrArray *warnings;         /* char *: mpi_launches__warnings */
    GPtrArray *notes;            /* char *: whole sentences on why figures are not exact */
};

/* All launches together, rank by rank; NULL if MPI was not profiled. The caller owns each result,
 * which must not outlive `whole`. */
struct mpi_summary *mpi_summary__new(const struct summary *whole);
/* One of the launches that mpi_launches__find gave for the profile. It has no warnings. */
struct mpi_summary *mpi_summary__of_launch(const struct summary *whole, GPtrArray *launches,
                                           guint launch);
void mpi_summary__free(struct mpi_summary *summary);

/* The time whose figure__share of totals->span_ns is the share in MPI. */
struct figure mpi_totals__share(const struct mpi_totals *totals);

/* The largest size in the bucket that starts at `bytes`. */
uint64_t mpi_size__end(uint64_t bytes);

/* The same calls by powers of two: each entry stands for `bytes` up to twice that, less one. The
 * caller owns the result. */
GArray *mpi_sizes__by_octave(const GArray *sizes);

/* Whether the name is of MPI_Init, MPI_Finalize or their like. */
bool mpi_call__is_outside_wall(const char *name);
