/* The machine that a study runs on. */
#pragma once

#include <glib.h>
#include <stdint.h>

struct cache {
    char name[8]; /* as "L1d" */
    uint64_t bytes;
};

struct machine {
    char *host, *kernel, *processor;
    unsigned cpus;           /* hardware threads that we may use */
    unsigned physical_cores; /* among those */
    /* The most threads that run at full speed: the physical cores, within any quota of our cgroup.
     * On a single core its hardware threads count, since nothing could be fitted otherwise. */
    unsigned cores;
    GArray *caches; /* struct cache: one of each kind, the nearest first */
    uint64_t memory_bytes;
    double load; /* the average of the last minute */
};

/* The caller owns the result. */
struct machine *machine__describe(void);
void machine__free(struct machine *machine);
