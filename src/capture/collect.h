/* Moves the figures of threads and processes that have ended from the BPF maps into the profile. */
#pragma once

#include "capture/kernel.h"
#include "capture/tracked.h"

struct collector {
    struct kernel *kernel;
    struct catalog *catalog;
    struct profile *profile;
    struct run *run;
    size_t entries; /* processes, threads and tallies kept so far */
    struct callers *callers;
    struct mpi *mpi;
    struct tracer *tracer; /* NULL without a trace */
    /* Sees each process that has ended, before its record enters the profile or is folded. */
    void (*on_record)(void *context, const struct tracked *process, const struct process *record);
    void *context;
};

/* One reading of a thread or process out of the maps. */
struct harvest {
    struct collector *collector;
    struct tracked *process; /* NULL for a thread outside the scope, whose entries are only freed */
    struct process *record;  /* where the figures go: the process's own, or a copy of it */
    bool goes_on;            /* it is a copy, so the maps are to stay as they are */
    const struct thread_summary *summary; /* NULL for a process */
    struct thread *thread;                /* in `record`; NULL until it has something to show */
};

typedef void row_visitor(void *context, uint32_t routine, const struct row *row);

/* Reads a thread's rows without removing them: calls `visit` on each. */
void collect__peek(const struct kernel *kernel, const struct thread_summary *thread,
                   row_visitor *visit, void *context);

/* Frees the thread's entries in the maps. `process` is NULL for a thread outside the scope. */
void collect__thread(struct collector *collector, struct tracked *process,
                     const struct thread_summary *thread, uint64_t end_ns);

/* The same into `copy` of the process's record, for a thread that goes on. */
void collect__copy_thread(struct collector *collector, struct tracked *process,
                          struct process *copy, const struct thread_summary *thread,
                          uint64_t now_ns);

/* Calls `visit` on what each open, timed call would add to its row if it ended at `end_ns`. Uses up
 * `thread`. */
void collect__peek_open_calls(const struct kernel *kernel, struct thread_state *thread,
                              uint64_t end_ns, row_visitor *visit, void *context);

/* Adds those to a record. */
void collect__open_calls(struct collector *collector, struct tracked *process,
                         struct process *record, struct thread_state *thread, uint64_t end_ns);

/* Rows that no thread led to, because the news of its end was lost. */
void collect__strays(struct collector *collector);

/* Takes the process's record. */
void collect__process(struct collector *collector, struct tracked *process, uint64_t end_ns);

/* The routine's tally in a thread's record. */
struct tally *collect__tally(struct collector *collector, struct thread *thread,
                             struct target_routine *routine);
