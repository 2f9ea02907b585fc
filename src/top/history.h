/* What each process has done since the start and in the last interval, from a series of snapshots.
 * Its size is bounded: processes that ended long ago are folded together. */
#pragma once

#include "profile/losses.h"

#define HISTORY_ENDED 200 /* ended processes that stay apart, and then ended jobs */

enum span {
    SPAN_INTERVAL,
    SPAN_WHOLE,
    SPANS,
};

struct entry {
    char *key, *job_key; /* the same in every snapshot */
    /* Each has all its work in one thread, and the indices of history.names. The labels are those
     * of the whole, whose pid is 0 if it stands for several ended processes. */
    struct process *spans[SPANS];
    GHashTable *open;  /* the routines that had a call open at either end of the interval */
    uint64_t snapshot; /* the number of the last one that told of it */
    uint64_t losses_ns, missed_ns; /* for loss__take, and the sum of what that gave */
};

struct history {
    struct profile *names; /* no processes; one run, with the subject and the time so far */
    GPtrArray *entries;    /* struct entry */
    GHashTable *keys;      /* key -> struct entry */
    uint64_t snapshots, interval_ns;
    struct health health;
    struct losses *losses;
    uint64_t loader_ns, outside_ns; /* spent in the interval: by us, and outside the scope */
};

struct history *history__new(void);
void history__free(struct history *history);

/* Ends an interval. Nothing of the snapshot is kept. */
void history__add(struct history *history, const struct snapshot *snapshot);
