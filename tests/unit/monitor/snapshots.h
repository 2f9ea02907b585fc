/* Snapshots for tests, built by hand. */
#pragma once

#include "../profile/builders.h"
#include "profile/snapshot.h"

#define FIRST_UID 1000

/* The state `seconds` after the capture began. */
static inline struct snapshot *snapshot_at(double seconds)
{
    struct profile *profile = example("node1");

    first_run(profile)->wall_ns = (uint64_t)(seconds * SECOND);
    return snapshot__new(profile);
}

static inline void map_blas(struct snapshot *snapshot, struct process *process,
                            const char *implementation)
{
    struct mapped_library mapped = {profile__library(snapshot->profile, BLAS), "", 1};

    g_strlcpy(mapped.implementation, implementation, sizeof(mapped.implementation));
    process__add_detail(process, DETAIL_MAPPED_LIBRARY, &mapped);
}

/* A process with no library that began at `from` seconds. Nothing vouches for its job. */
static inline struct process *bare(struct snapshot *snapshot, int pid, const char *job,
                                   const char *user, double from)
{
    struct process *process = add_process(snapshot->profile, pid);

    process->job = g_strdup(job);
    process->user = g_strdup(user);
    process->uid = FIRST_UID + user[0];
    process->executable = g_strdup("/bin/solver");
    process->running = true;
    process->from_ns = (uint64_t)(from * SECOND);
    process->wall_ns = first_run(snapshot->profile)->wall_ns - process->from_ns;
    process__thread(process, pid)->run_ns = process->wall_ns;
    return process;
}

/* One that maps the BLAS, and runs on, as its job's cgroup does. */
static inline struct process *running(struct snapshot *snapshot, int pid, const char *job,
                                      const char *user, double from)
{
    struct process *process = bare(snapshot, pid, job, user, from);

    map_blas(snapshot, process, "reference");
    if (job) {
        snapshot__add_job(snapshot, job, EVERY_USER);
        g_hash_table_add(snapshot->scheduled, g_strdup(job));
    }
    return process;
}

/* The same, but it has just ended. */
static inline struct process *ended(struct snapshot *snapshot, int pid, const char *job,
                                    const char *user, double from)
{
    struct process *process = running(snapshot, pid, job, user, from);

    process->running = false;
    return process;
}

/* Calls of a millisecond each, by the first thread. */
static inline struct tally *call(struct snapshot *snapshot, struct process *process,
                                 const char *name, uint64_t calls)
{
    struct profile *profile = snapshot->profile;

    return add_calls(process->threads->pdata[0],
                     profile__routine(profile, profile__library(profile, BLAS), name, "BLAS"),
                     calls, MILLISECOND);
}
