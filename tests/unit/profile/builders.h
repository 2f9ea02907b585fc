/* Small profiles for tests, built by hand. */
#pragma once

#include "base/clock.h"
#include "profile/summary.h"
#include "unit.h"

#include <string.h>

#define BLAS "/lib/libblas.so.3"
#define LAPACK "/lib/liblapack.so.3"

static inline void free_profile(struct profile **profile)
{
    profile__free(*profile);
}

static inline void free_summary(struct summary **summary)
{
    summary__free(*summary);
}

#define AUTO_PROFILE __attribute__((cleanup(free_profile))) struct profile *
#define AUTO_SUMMARY __attribute__((cleanup(free_summary))) struct summary *

static inline void assert_contains(const char *text, const char *part)
{
    if (!strstr(text, part))
        fail_msg("'%s' is not in: %s", part, text);
}

static inline struct run *first_run(const struct profile *profile)
{
    return profile->runs->pdata[0];
}

/* One run of 10 s, sampled every millisecond. */
static inline struct profile *example(const char *host)
{
    struct profile *profile = profile__new();
    struct run *run = profile__add_run(profile);

    run->host = g_strdup(host);
    run->subject = g_strdup("./solver");
    run->targets = g_strdup("BLAS");
    run->started = 1700000000;
    run->wall_ns = 10 * SECOND;
    run->sample_ns = MILLISECOND;
    run->call_cost_ns = 2 * MICROSECOND;
    return profile;
}

static inline struct process *add_process(struct profile *profile, int pid)
{
    struct process *process = process__new(pid);

    process->comm = g_strdup("solver");
    process->host = g_strdup(first_run(profile)->host);
    g_ptr_array_add(profile->processes, process);
    return process;
}

/* It lasts the whole run. */
static inline struct thread *add_thread(struct process *process, int tid)
{
    struct thread *thread = process__thread(process, tid);

    thread->run_ns = 10 * SECOND;
    return thread;
}

static inline struct thread *add_main_thread(struct profile *profile, int pid)
{
    return add_thread(add_process(profile, pid), pid);
}

static inline uint32_t routine_in(struct profile *profile, const char *library, const char *name)
{
    return profile__routine(profile, profile__library(profile, library), name, NULL);
}

static inline uint32_t blas(struct profile *profile, const char *name)
{
    return routine_in(profile, BLAS, name);
}

/* Timed calls of one length, with no callees. */
static inline struct tally timed(uint64_t calls, uint64_t each_ns)
{
    return (struct tally){.calls = calls,
                          .timed_calls = calls,
                          .total_ns = calls * each_ns,
                          .self_ns = calls * each_ns,
                          .min_ns = each_ns,
                          .max_ns = each_ns};
}

static inline struct tally *add_calls(struct thread *thread, uint32_t routine, uint64_t calls,
                                      uint64_t each_ns)
{
    struct tally part = timed(calls, each_ns), *tally = thread__tally(thread, routine);

    tally__add(tally, &part);
    return tally;
}

/* Samples of a millisecond each. */
static inline void add_samples(struct tally *tally, int count)
{
    while (count-- > 0) {
        sampled__add(&tally->sampled_total, MILLISECOND);
        sampled__add(&tally->sampled_self, MILLISECOND);
    }
}

static inline void shed(struct process *process, uint32_t routine, bool sampled)
{
    process__add_gap(process,
                     &(struct gap){PROFILE_NONE, routine, GAP_SHED, sampled, SECOND, 2 * SECOND});
}

static inline const struct routine_summary *row_of(const struct summary *summary, const char *name)
{
    for (guint i = 0; i < summary->routines->len; i++) {
        const struct routine_summary *row = summary->routines->pdata[i];

        if (g_str_equal(row->routine->name, name))
            return row;
    }
    g_error("there is no row for %s", name);
}
