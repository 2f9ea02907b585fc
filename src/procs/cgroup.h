/* Control groups, and the jobs that schedulers keep in them. */
#pragma once

#include "base/error.h"

#include <stdint.h>

/* Of a cgroup v2 directory: the kernel's id, and its path as /proc/PID/cgroup spells it, but "" for
 * the root. The caller owns the path; NULL means an error. */
char *cgroup__identify(const char *directory, uint64_t *id, GError **error);

/* The job that a process's cgroups put it in. */
struct membership {
    char *job;          /* NULL for none */
    int64_t owner;      /* the job's uid, or -1 if the path does not tell */
    unsigned hierarchy; /* the one that tells */
};

/* Takes note that the process is now at `path` in that hierarchy. */
void membership__move(struct membership *membership, unsigned hierarchy, const char *path);

/* The same for all of its hierarchies, with cgroup v2's path taken from `root` on. False if the
 * process is gone, or is not below `root`. */
bool membership__read(struct membership *membership, int pid, const char *root);
