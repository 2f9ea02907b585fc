/* Time by job, user and executable. */
#pragma once

#include "profile/summary.h"

struct owner {
    const char *job, *user, *executable; /* the profile's; each NULL if unknown */
    uint64_t processes, run_ns;
    struct figure inside;          /* the libraries */
    const struct routine *longest; /* NULL if it called none */
};

/* struct owner, the longest time first; empty unless the processes that take part have several jobs
 * or users. The caller owns the array. */
GArray *owners__of_profile(const struct summary *whole);
