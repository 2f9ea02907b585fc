/* Tells the system's periodic timer interrupts from other pauses. In a virtual machine they take a
 * few percent of a thread's time, and that varies from run to run by more than a profiler may cost.
 * At 100, 250, 300 or 1000 Hz, each has a twin exactly 20 ms away on the same processor. A sampler
 * at any other rate has none, and so stays in the measured cost. */
#pragma once

#include "meter.h"

/* Longer than a trap. Timers that take less are steady enough to be subtracted as a baseline. */
#define SHORTEST_TIMER_S 6e-6

struct timers *timers__new(double ticks_per_s);
void timers__free(struct timers *timers);

/* Every meter of the run must be learned first, since threads take turns on a processor. */
void timers__learn(struct timers *timers, const struct meter *meter);

/* The time that timer interrupts took from this meter, from the tick `since` on. */
double timers__seconds(const struct timers *timers, const struct meter *meter, uint64_t since);
