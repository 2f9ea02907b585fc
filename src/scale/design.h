/* What to study, and how. */
#pragma once

#include "base/error.h"

#include <stdint.h>

enum {
    DESIGN_MOST_POINTS = 1000, /* sizes, or thread counts */
    DESIGN_MOST_THREADS = 65536,
    DESIGN_MOST_RUNS = 10000,
};

enum baseline {
    BASELINE_FULL, /* our own kernels, and HPCC if it is installed */
    BASELINE_QUICK,
    BASELINE_NONE,
};

struct design {
    char *program;             /* as the user names it */
    char *arguments;           /* shell text, where {size} and {threads} are still to be filled */
    char *folder;              /* where commands run */
    char *build, *clean, *run; /* patterns; `build` and `clean` may be NULL */
    char *cflags;              /* may be NULL */
    GArray *sizes, *threads;   /* uint64_t, ascending; each is empty if not given */
    unsigned count;            /* of runs for the stability check */
    unsigned cores;            /* 0 if not given */
    double timeout_s;
    enum baseline baseline;
};

/* One of a design's sizes or thread counts. */
static inline uint64_t design__point(const GArray *points, guint index)
{
    return g_array_index(points, uint64_t, index);
}

struct design *design__new(void);
void design__free(struct design *design);

/* Whether a configuration has such a key, and whether its value is a shell command. */
bool design__has_key(const char *key);
bool design__is_command(const char *key);

bool design__set(struct design *design, const char *key, const char *value, GError **error);

/* Whether the size is passed to the program through a placeholder. */
bool design__needs_sizes(const struct design *design);

/* The caller owns each of the following. */

/* The configured flags, with `level` ("-O2") in place of theirs unless it is NULL. */
char *design__flags(const struct design *design, const char *level);
char *design__build_command(const struct design *design, const char *flags);

/* `size` is 0 if there are no sizes. */
char *design__run_command(const struct design *design, unsigned threads, uint64_t size);
