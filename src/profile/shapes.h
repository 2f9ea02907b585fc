/* The sizes at which routines were called, over all processes. */
#pragma once

#include "profile/work.h"

/* A routine with more exact shapes than this, or with any bucket, keeps exact only those that take
 * 1/MAJOR_SHAPE of its time. The others go into buckets. */
#define FEW_SHAPES 32
#define MAJOR_SHAPE 20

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

/* Puts the process's minor shapes into buckets, by the rule above. Sums stay the same. */
void process__coarsen_shapes(struct process *process);

/* As "m=100 n=64-127 transa=N", or "workspace query". The caller owns the result. */
char *shape__describe(const struct shape *shape);

/* The largest size that a bucket's size stands for. */
uint64_t shape__bucket_end(uint64_t size);
