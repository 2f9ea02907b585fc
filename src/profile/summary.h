/* The figures that reports show, for a whole profile, one process or one thread. */
#pragma once

#include "profile/figure.h"

struct routine_summary {
    const struct routine *routine;
    struct tally tally;     /* summed */
    bool complete;          /* every call was counted */
    uint64_t program_calls; /* those known to be the program's own */
    /* Of MPI: those known to move no data; for a thread, no fewer than that. */
    uint64_t dataless_calls;
    struct figure total, self, min, max;
    struct figure run_total, run_self; /* without worker threads: what shares are made of */
    /* Over the threads that used it. 0 and unknown once some of them were folded. */
    uint64_t threads;
    struct figure thread_min, thread_max;
};

struct library_summary {
    const char *path;
    struct figure time;    /* its routines' self time and `untied`, without worker threads */
    struct figure untied;  /* sampled there, but not tied to a routine */
    struct figure workers; /* in worker threads */
};

struct summary {
    const struct profile *profile;
    GPtrArray *routines;  /* struct routine_summary, the longest total first */
    GPtrArray *libraries; /* struct library_summary, the longest time first */
    struct gaps *gaps;
    uint64_t run_ns;               /* what shares are shares of */
    struct figure inside, outside; /* of the libraries */
    uint64_t processes, threads, workers;
    uint64_t overhead_ns, lost_calls, lost_threads;
    uint64_t wall_ns, sample_ns, call_cost_ns; /* the most of any run */
    bool borrows_gaps;
};

/* The caller owns each result, which must outlive neither the profile nor the summary passed. */
struct summary *summary__of_profile(const struct profile *profile);
struct summary *summary__of_runs(const struct profile *profile); /* a whole with no processes */
struct summary *summary__of_process(const struct summary *whole, const struct process *process);
struct summary *summary__of_processes(const struct summary *whole,
                                      const struct process *const *processes, guint count);
struct summary *summary__of_thread(const struct summary *of_process, const struct process *process,
                                   const struct thread *thread);
void summary__free(struct summary *summary);

/* The row for each of profile.routines, or NULL. The caller owns the array. */
const struct routine_summary **summary__rows_by_routine(const struct summary *summary);

/* The total time of some of a routine's calls, which bear their share of its probes' own time. */
struct figure summary__part_of(const struct routine_summary *row, const struct tally *part,
                               struct conditions conditions);
