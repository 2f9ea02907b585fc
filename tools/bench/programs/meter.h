/* Work that measures what is stolen from it. The work is to read the time-stamp counter over and
 * over. A short step between two readings is useful time; a long one means that the thread was made
 * to do something else. The ratio does not depend on how fast the machine happens to be. */
#pragma once

#include <stdint.h>
#include <x86intrin.h>

#define MAX_PAUSES 32768

/* A step long enough to have been an interrupt. */
struct pause {
    uint64_t start, length;
    unsigned processor;
};

/* All times are in ticks of the counter. */
struct meter {
    uint64_t length;       /* of one piece of work */
    uint64_t longest_step; /* that still counts as useful */
    uint64_t shortest_pause;
    uint64_t last, useful;
    uint64_t inside; /* the routine's own clock */
    int pause_count;
    struct pause pauses[MAX_PAUSES];
};

/* Inlined so that samples fall in the function that does the work. */
#define INLINE static inline __attribute__((always_inline))

/* Returns the useful time in the step. */
INLINE uint64_t meter__step(struct meter *meter)
{
    uint64_t start = meter->last, step = (meter->last = __rdtsc()) - start;

    if (step <= meter->longest_step)
        return step;
    if (step >= meter->shortest_pause && meter->pause_count < MAX_PAUSES) {
        unsigned processor;

        __rdtscp(&processor);
        meter->pauses[meter->pause_count++] = (struct pause){start, step, processor};
    }
    return 0;
}

/* Does one piece of work, and returns the time it took. That leaves out a first step of a trap's
 * length, which holds the probes on the way into the routine or out of it. */
INLINE uint64_t meter__work(struct meter *meter)
{
    uint64_t start = meter->last, useful = meter__step(meter);

    if (!useful && meter->last - start < meter->shortest_pause)
        start = meter->last;
    while (useful < meter->length)
        useful += meter__step(meter);
    meter->useful += useful;
    return meter->last - start;
}
