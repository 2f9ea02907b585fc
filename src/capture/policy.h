/* The budget's decisions, as pure functions. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define DEFAULT_OVERHEAD_PERCENT 1.0

/* How the user's limit on overhead is divided. Sampling needs all of its share only in the first
 * seconds, and then leaves a margin for the error of calibration. */
#define PROBE_SHARE 0.5
#define SAMPLE_SHARE 0.45

/* Of the 50 ms that each thread may cost at first, this much passes before shedding begins. */
#define ALLOWANCE_NS 36000000
/* Links that hold many return instructions take longer to replace, and their traps cost more
 * meanwhile. So shedding begins this much sooner. */
#define RESERVE_WITH_RETURNS_NS 24000000
/* Once threads that have ended have used this much of it between them, new ones get none. */
#define ALL_ALLOWANCES_NS 2e9

/* What one family of routines cost a thread, and how much of its time the family accounts for. */
struct load {
    void *family;
    uint64_t cost_ns, explained_ns;
    bool shed;
};

/* Marks loads as shed, those that cost most for the time they explain first, until the others cost
 * little enough. One that costs less than `rate` of the time it explains goes only if nothing else
 * can, and one below half of that never: no time is explained more than twice. Reorders `loads`. */
void policy__choose(struct load *loads, size_t count, uint64_t allowed_ns, double rate);

/* Whether a window, in which armed routines cost the first and those already shed the second, gives
 * reason to shed more. A thread goes on asking while the traps of the last shedding go away. */
bool policy__has_more_to_shed(uint64_t armed_ns, uint64_t shed_ns);

/* How long a family stays detached, if it has been found too hot for the last `hot_for_ns`. */
uint64_t policy__back_off(uint64_t hot_for_ns);

/* The least time between two trials of shed families, at a given rate for probes. */
uint64_t policy__trial_spacing(double rate);

/* The sampling period that keeps the number of samples a second bounded. */
uint64_t policy__sample_period(double busy_cores, uint64_t elapsed_ns);

/* Whether a user who holds `own` of something may have `more`, when all users hold `used` of
 * `room`. Nobody gets more than four times what is then left, so that a few users cannot shut out
 * the rest. */
bool policy__is_fair(uint64_t own, uint64_t more, uint64_t used, uint64_t room);
