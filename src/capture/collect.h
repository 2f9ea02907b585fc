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

/* Reads a thread's rows without removing them: calls `visit` on each. */
void collect__peek(const struct kernel *kernel, const struct thread_summary *thread,
                   void (*visit)(void *context, uint32_t routine, const struct row *row),
                   void *context);

/* Frees the thread's entries in the maps. `process` is NULL for a thread outside the scope. */
void collect__thread(struct collector *collector, struct tracked *process,
                     const struct thread_summary *thread, uint64_t end_ns);

/* Adds the calls that a thread still had open when the capture ended to its rows. */
void collect__open_calls(struct collector *collector, struct thread_state *thread, uint64_t end_ns);

/* Rows that no thread led to, because the news of its end was lost. */
void collect__strays(struct collector *collector);

/* Takes the process's record. */
void collect__process(struct collector *collector, struct tracked *process, uint64_t end_ns);

/* The routine's tally in a thread's record. */
struct tally *collect__tally(struct collector *collector, struct thread *thread,
                             struct target_routine *routine);
