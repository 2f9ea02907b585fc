/* A profile is plain data: what was measured, what was sampled and what was missed. Times are in
 * nanoseconds. Everything that a profile points to is its own. */
#pragma once

#include "base/error.h"
#include "histogram.h"
#include "profile/details.h"

#include <stdint.h>

#define PROFILE_NONE UINT32_MAX

struct routine {
    char *name;
    char *group;      /* NULL if it belongs to none */
    uint32_t library; /* index into profile.libraries */
};

/* One routine in one thread. */
struct tally {
    uint32_t routine; /* index into profile.routines */
    uint64_t calls;   /* entries that were counted */
    /* Of `calls`: those that a numerical library made, and those whose caller is not known. The
     * program itself made the rest. */
    uint64_t library_calls, unplaced_calls;
    /* Of `calls`: those with a duration of their own, in min_ns, max_ns and the histogram. */
    uint64_t timed_calls;
    uint64_t in_progress;   /* had not returned when the capture ended; their time so far counts */
    uint64_t missed_calls;  /* their return was not seen, so their time is missing */
    uint64_t sampled_calls; /* no return was probed, so their time is left to sampling */
    uint64_t total_ns, self_ns, min_ns, max_ns;
    uint64_t overhead_ns;   /* the estimated cost of this routine's probes */
    uint64_t correction_ns; /* the estimated probe time that was taken out of total_ns */
    struct sampled sampled_total, sampled_self; /* outside timed calls: to be added */
    struct sampled sampled_callees; /* untimed profiled callees: to be taken out of self_ns */
    /* Of `calls`: those whose flops, or for MPI bytes, are known. A workspace query is one. */
    uint64_t sized_calls;
    uint64_t bytes;
    double flops;       /* nominal, of the sized calls */
    double outer_flops; /* the part not inside another sized call: what sums over routines add */
    double timed_flops; /* the part whose calls were timed, and took `flops_ns` */
    uint64_t flops_ns;
    uint64_t histogram[HISTOGRAM_BUCKETS];
};

/* Samples inside a library that could not be tied to any routine. */
struct library_time {
    uint32_t library;
    struct sampled time;
};

struct thread {
    int tid;         /* 0 for the entry that threads are folded into once there are very many */
    uint32_t count;  /* the threads that this entry stands for: 1 unless folded */
    bool worker;     /* it ran library code but the program made no call on it */
    uint64_t run_ns; /* how long it was observed, less the profiler's own cost and delays */
    GArray *tallies; /* struct tally; NULL once packed, so reports use thread__tallies */
    GArray *untied;  /* struct library_time */
    uint8_t *packed;
    bool was_used; /* when it was packed */
};

enum gap_reason {
    GAP_SHED,       /* detached to stay within the budget */
    GAP_COST_LIMIT, /* everything was detached when a process reached PEAK_COST */
    GAP_LATE,       /* the process ran before the probes were in place */
    GAP_SUSPENDED,  /* the profiler was stopped, and detached meanwhile */
    GAP_TABLE_FULL, /* a BPF map had no room */
    GAP_UNPROBED,   /* the file could not be probed, or changed on disk */
};

/* Time in which a process's calls may have gone uncounted. */
struct gap {
    uint32_t library; /* PROFILE_NONE: every library */
    uint32_t routine; /* PROFILE_NONE: every routine of the library */
    enum gap_reason reason;
    bool sampled;       /* sampling went on throughout, so times are estimates, not lower bounds */
    uint64_t from_ns;   /* when it first opened, from the start of its capture */
    uint64_t length_ns; /* over all the times that it opened */
};

/* Over the process's whole life up to the end of the observation. Each is 0 if unknown. */
struct usage {
    uint64_t user_ns, system_ns, peak_bytes;
    uint64_t life_ns; /* less the time for which it waited for its probes */
    /* Its threads' waits for a processor, but for threads that ended before it was observed. */
    uint64_t queued_ns;
};

/* All 0 unless the process called MPI while that was profiled. */
struct mpi_rank {
    char *library;    /* "Open MPI", "MPICH" or "unknown" */
    char *world;      /* the same in all ranks of one launch; NULL if unknown */
    char *command;    /* the command line */
    uint32_t size;    /* of MPI_COMM_WORLD; 0 if unknown */
    uint64_t wall_ns; /* from MPI_Init to MPI_Finalize, as far as that was observed */
};

struct process {
    int pid;        /* 0 for the entry that processes are folded into once there are very many */
    uint32_t count; /* the processes that this entry stands for: 1 unless folded */
    uint32_t run;   /* index into profile.runs; 0 until profiles are merged */
    char *comm, *host;
    char *job;        /* NULL if unknown */
    int rank;         /* -1 if unknown */
    char *user;       /* its name, or else its number; NULL if unknown */
    int64_t uid;      /* -1 if unknown */
    char *executable; /* the path; NULL if unknown */
    char *processors; /* those that any of its threads may use, as "0-3,8"; NULL if unknown */
    bool running;     /* it was copied while it ran, so a later copy replaces this one */
    uint64_t from_ns; /* when it was first observed, from the start of its capture */
    uint64_t wall_ns; /* for how long; summed if folded */
    struct usage usage;
    struct mpi_rank mpi;
    uint64_t overhead_ns;  /* probes and samples */
    uint64_t lost_calls;   /* entries seen but not recorded, for want of room */
    uint64_t lost_threads; /* threads that found no room */
    GPtrArray *threads;    /* struct thread */
    GArray *gaps;          /* struct gap */
    struct trace *trace;   /* NULL if it has none */
    struct thread_index *index;
    struct detail_tables *details;
};

/* What profiling cost, apart from the calls. */
struct fixed_costs {
    uint64_t delay_ns;     /* the longest that a process waited in all for its probes */
    uint64_t arm_ns;       /* spent reading files and placing probes */
    uint64_t leave_ns;     /* spent removing them at the end */
    uint64_t exec_ns;      /* estimated: what placing the probes adds to one exec of the program */
    uint64_t copied_bytes; /* code pages of which a process with every probed file gets copies */
    uint64_t probes;       /* the most that were in place at one time */
    uint64_t outside_ns;   /* estimated cost to processes outside the scope */
    uint64_t loader_cpu_ns;
};

/* The time that all processes spent in a library's own code during one stretch of a run. */
struct slice {
    uint32_t library;
    uint64_t from_ns, length_ns; /* a run's stretches do not overlap */
    uint64_t ns;
    bool estimated;
};

/* One run of the profiler on one host. A merged profile has several. */
struct run {
    char *host;
    char *subject;   /* the command line, or "pid 12 (comm)" */
    char *targets;   /* which targets were used */
    char *backend;   /* how probes were attached */
    int64_t started; /* seconds since the epoch */
    uint64_t wall_ns;
    double overhead_limit; /* percent; 0 for none */
    double cost_limit_s;   /* 0 for none */
    uint64_t call_cost_ns; /* calibrated: one timed call at an emulated site */
    uint64_t sample_ns;    /* the longest sampling period used; 0 if there was no sampling */
    struct fixed_costs costs;
    GPtrArray *notes; /* char *: whole sentences on what was missed or handled specially */
    GArray *slices;   /* struct slice, in time order */
};

struct profile {
    GPtrArray *runs;      /* struct run */
    GPtrArray *libraries; /* char *: paths */
    GPtrArray *routines;  /* struct routine */
    GPtrArray *processes; /* struct process */
    GPtrArray *places;    /* struct place */
    GPtrArray *regions;   /* char *: the names given to MPI_Pcontrol */
    struct profile_index *index;
};

struct profile *profile__new(void);
void profile__free(struct profile *profile);

/* The index of the library or routine, which is added if it is new. */
uint32_t profile__library(struct profile *profile, const char *path);
uint32_t profile__routine(struct profile *profile, uint32_t library, const char *name,
                          const char *group);

/* The same. A place is known by its library and offset, and its texts are copied. */
uint32_t profile__place(struct profile *profile, const struct place *place);
uint32_t profile__region(struct profile *profile, const char *name);

bool routine__is_mpi(const struct routine *routine);

/* NULL if the profile has no such run. */
const struct run *process__run(const struct process *process, const struct profile *profile);

/* A new, empty run that the profile owns. */
struct run *profile__add_run(struct profile *profile);

/* A new, empty process that the caller owns until it adds it to profile.processes. */
struct process *process__new(int pid);
void process__free(struct process *process);

/* A copy that the caller owns, whose indices are those of `to` where the original's were those of
 * `from`. Only the names that it uses are added to `to`. The two may be the same. */
struct process *process__copy(const struct process *process, const struct profile *from,
                              struct profile *to);

/* The same for a run, which `to` then owns. */
struct run *run__copy(const struct run *run, const struct profile *from, struct profile *to);

/* Each finds the entry, or adds an empty one. A pointer into an array holds until the next add. */
struct thread *process__thread(struct process *process, int tid);
struct tally *thread__tally(struct thread *thread, uint32_t routine);
struct sampled *thread__untied(struct thread *thread, uint32_t library);

/* Joins it to the gap of the same library, routine and reason, if the process has one. */
void process__add_gap(struct process *process, const struct gap *gap);

void sampled__add(struct sampled *sum, uint64_t weight_ns);
void sampled__join(struct sampled *sum, const struct sampled *part);
void tally__add(struct tally *sum, const struct tally *part);

/* Whether anything was counted or sampled there. */
bool tally__is_used(const struct tally *tally);
bool thread__is_used(const struct thread *thread);

/* Moves a thread of the process into its folded entry, and frees it. Totals stay the same. Workers
 * have a folded entry of their own. The last of process.threads takes the place that falls free. */
void process__fold_thread(struct process *process, struct thread *thread);

/* Moves a process that is not in the profile into the folded entry of its run, job, uid and
 * executable, and frees it. Past 4,096 such entries, those three are dropped for any new one. */
void profile__fold_process(struct profile *profile, struct process *process);

/* Moves `part` into `sum`, and frees `part`. A run that `sum` has already is left out, with its
 * processes, so that no call counts twice. */
void profile__merge(struct profile *sum, struct profile *part);
