/* What profiling cost, and what exact figures would. */
#pragma once

#include "profile/summary.h"

/* Over all runs: the sum of outside_ns and of loader_cpu_ns, and the most of the others. */
struct fixed_costs costs__fixed(const struct profile *profile);

/* A cost as a fraction of the run, which may pass 1; NAN if the run's length is not known. */
double costs__share(const struct summary *summary, uint64_t cost_ns);

/* What timing the calls that were shed would add. Exactly 0 if nothing was shed. */
struct figure costs__of_exact(const struct summary *summary);
