/* Up to when a rank's trace holds every call of a kind. MPI matches by order, so after one missing
 * call nothing of that kind can be matched again. */
#pragma once

#include "advice/world.h"

struct horizons {
    int64_t all, sends, receives;
    int64_t requests; /* after it, a handle may belong to a request that was not seen */
    int64_t collectives[COLLECTIVE_ROLES];
    int64_t first;        /* of any gap in MPI's routines */
    int64_t late_ns;      /* when probes that came late were in place; 0 if none did */
    const char *obstacle; /* NULL if there is no gap */
};

struct horizons horizons__of(const struct process *process, const struct profile *profile,
                             const struct meaning *meanings);
