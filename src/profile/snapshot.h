/* The state of a capture that goes on. */
#pragma once

#include "profile/profile.h"

struct health {
    uint64_t probes, links, files, shed_routines, processes; /* now */
    /* Since the start: */
    uint64_t sheddings;
    uint64_t lost_events, lost_processes; /* for want of room */
    uint64_t unprobed_files;
    uint64_t outside_ns; /* the estimated cost to processes outside the scope */
};

struct snapshot {
    /* One run, whose wall_ns is the time so far and whose notes are new. Each process that has
     * ended since the last snapshot, and a copy of each that is `running`, with all that it has
     * done and missed so far; pid and from_ns tell it again. Open calls count with their time so
     * far, which can be taken back. Processes that map no library with targets are left out. One
     * that was there at the start has a from_ns of 0, and one that was ever copied is never folded.
     */
    struct profile *profile;
    /* The set of the jobs that have any process left, numerical or not, by snapshot__job_key. */
    GHashTable *jobs;
    /* The set of the ids (char *) that a cgroup, and not only its environment, gave a process. */
    GHashTable *scheduled;
    struct health health;
};

/* Takes over `profile`. */
struct snapshot *snapshot__new(struct profile *profile);
void snapshot__free(struct snapshot *snapshot);

/* Any process can claim any id, so a job is one user's, unless its id comes from a cgroup. */
#define EVERY_USER INT64_MAX

/* A user who is not known counts as root. The caller owns the result. */
char *snapshot__job_key(const char *id, int64_t uid);

void snapshot__add_job(struct snapshot *snapshot, const char *id, int64_t uid);
bool snapshot__job_goes_on(const struct snapshot *snapshot, const char *id, int64_t uid);
