/* Which processes of a profile are MPI ranks, and which of them were started together. */
#pragma once

#include "profile/profile.h"

/* The ranks of one MPI_COMM_WORLD. Its texts are the profile's. */
struct mpi_launch {
    GPtrArray *ranks; /* const struct process, by rank, with unknown ranks last; never empty */
    const char *job, *world, *library, *command; /* each NULL if unknown */
    uint32_t size;                               /* of MPI_COMM_WORLD; 0 if unknown */
    uint64_t processes; /* that `ranks` stands for: more than its length if some were folded */
    uint32_t hosts;
    double started, stopped;    /* when it was observed, in seconds since the epoch */
    uint64_t wall_ns;           /* the longest of any rank */
    uint64_t missing, repeated; /* how many ranks are not there, or there more than once */
};

/* From MPI_Init to MPI_Finalize where that is known, and else the time that it was observed. */
uint64_t process__mpi_wall(const struct process *process);

/* When the process was first observed, in seconds since the epoch. */
double process__started(const struct process *process, const struct profile *profile);

/* struct mpi_launch, the earliest first; empty if MPI was not profiled. The caller owns the array,
 * which must not outlive the profile. */
GPtrArray *mpi_launches__find(const struct profile *profile);

/* The launch that used the most rank time. There must be one. */
guint mpi_launches__largest(const GPtrArray *launches);

/* A profile of just these ranks and their runs, which the caller owns. */
struct profile *mpi_launch__extract(const struct mpi_launch *launch, const struct profile *profile);

/* Whole sentences (char *) on ranks that are missing or repeated, and on files that do not belong
 * together. Without launches it goes by the processes' labels. The caller owns the array. */
GPtrArray *mpi_launches__warnings(const GPtrArray *launches, const struct profile *profile);

/* Calls `found` for each run of absent ranks below `size`, and each repeated rank. `ranks` is
 * ordered as a launch's. */
enum rank_fault {
    RANK_MISSING,
    RANK_REPEATED,
};
void mpi_ranks__check(const GPtrArray *ranks, uint32_t size,
                      void (*found)(enum rank_fault fault, int64_t first, int64_t last, void *data),
                      void *data);

/* For sorting an array of processes as a launch's ranks are. */
int mpi_ranks__compare(gconstpointer left, gconstpointer right);
