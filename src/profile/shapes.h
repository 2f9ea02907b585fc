/* The sizes at which routines were called, over all processes. */
#pragma once

#include "profile/buckets.h"
#include "profile/work.h"

struct shape_summary {
    struct shape shape; /* summed */
    const struct routine_summary *row;
    bool complete; /* it holds every call of this shape */
    struct figure time;
    struct work work;
};

/* struct shape_summary, of all routines, the longest time first. The caller owns the array, which
 * must not outlive the summary. */
GArray *shapes__of_profile(const struct summary *whole);

/* As "m=100 n=64-127 transa=N", or "workspace query". The caller owns the result. */
char *shape__describe(const struct shape *shape);
