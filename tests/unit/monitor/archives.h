/* Jobs' files for tests, in a folder of their own. */
#pragma once

#include "../profile/folder.h"
#include "monitor/archive.h"
#include "monitor/job_file.h"
#include "profile/store.h"
#include "snapshots.h"

#include <unistd.h>

#define EPOCH_NS (1700000000 * SECOND + 700 * MILLISECOND)
#define PATIENCE_NS (300 * SECOND)

/* Only root can give a file to another user. */
static inline struct process *own(struct process *process)
{
    process->uid = getuid();
    return process;
}

static inline char *path_of(const char *job)
{
    g_autofree char *name = job_file__name(&(struct job_file){folder, job, "node1", getuid()});

    return in_folder(name);
}

static inline struct profile *load(const char *job)
{
    g_autofree char *path = path_of(job);
    struct profile *profile = profile__load(path, NULL);

    assert_non_null(profile);
    return profile;
}

/* A monitor that starts `after` seconds, and stops after that snapshot, which it frees. */
static inline void monitor_once(double after, struct snapshot *snapshot)
{
    struct archive *archive = archive__open(folder, NULL);

    archive__add(archive, snapshot, EPOCH_NS + (uint64_t)(after * SECOND));
    snapshot__free(snapshot);
    assert_true(archive__close(archive, PATIENCE_NS, NULL));
}

static inline struct snapshot *finished_job(const char *job, uint64_t calls)
{
    struct snapshot *snapshot = snapshot_at(10);

    call(snapshot, own(ended(snapshot, 1, job, "ada", 4)), "dgemm_", calls);
    g_hash_table_remove_all(snapshot->jobs);
    return snapshot;
}

static inline uint64_t calls_in(const struct profile *profile)
{
    AUTO_SUMMARY summary = summary__of_profile(profile);

    return row_of(summary, "dgemm_")->tally.calls;
}

static inline uint64_t saved_calls(const char *job)
{
    AUTO_PROFILE profile = load(job);

    return calls_in(profile);
}
