/* How evenly time is spread over the processes. */
#pragma once

#include "profile/summary.h"

/* Times per process. Folded processes are in the mean alone. */
struct spread {
    struct figure min, mean, max;
    const struct process *slowest; /* NULL if every process was folded */
};

struct balance {
    uint64_t processes, folded;
    struct spread inside;    /* all the libraries */
    struct spread *routines; /* totals, in the order of summary.routines */
};

/* The processes that means are taken over: ranks, and whatever else used a library. A shell or a
 * launcher is neither. */
bool balance__takes_part(const struct process *process);
uint64_t balance__processes(const struct profile *profile);

/* Covers the first `routines` rows of the summary. The caller owns the result. */
struct balance *balance__new(const struct summary *whole, guint routines);
void balance__free(struct balance *balance);
