/* Shapes that are too many to keep apart, joined by powers of two. */
#pragma once

#include "profile/details.h"

/* A routine with more exact shapes than this, or with any bucket, keeps exact only those that take
 * 1/MAJOR_SHAPE of its time. The others go into buckets. */
#define FEW_SHAPES 32
#define MAJOR_SHAPE 20

/* Puts the process's minor shapes into buckets, by that rule. Sums stay the same. */
void process__bucket_shapes(struct process *process);

struct shape shape__bucket(const struct shape *shape);

/* The largest size that a bucket's size stands for. */
uint64_t shape__bucket_end(uint64_t size);
