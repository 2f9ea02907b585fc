/* The time that ranks spent in MPI waiting for each other, by pattern and call site. Each instant
 * of a call belongs to one pattern at most. */
#pragma once

#include "advice/stalls.h"

/* As rules are named. Ends with NULL. */
extern const char *const pattern_names[PATTERNS + 1];

struct rank_time {
    int rank;
    uint64_t ns;
};

struct wait_group {
    enum pattern pattern;
    struct trace_site site;  /* the call that waited */
    struct trace_site cause; /* the call that it waited for */

    /* Of the longest wait: the blocked sender's own wait, or the receive whose message was ready.
     */
    struct trace_site third; /* its routine is PROFILE_NONE for other patterns */
    int third_rank;          /* for which the sender waited, or whose message was ready */
    int64_t bytes;           /* of its message; negative if unknown */
    uint64_t ns, count, longest_ns;
    GHashTable *ranks, *causes; /* world rank -> struct rank_time: who waited, and for whom */
};

struct waits {
    GPtrArray *groups; /* struct wait_group, the longest first */
    GPtrArray *notes;  /* char *: whole sentences on what could not be matched */
    bool is_partial;   /* some could not be measured, so each group is a lower bound */
};

/* The caller owns the result. */
struct waits *waits__find(const struct profile *profile);
void waits__free(struct waits *waits);
