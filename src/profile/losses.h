/* When the capture loses events or processes, it cannot tell whose they were. This keeps track of
 * the jobs that they may have belonged to. */
#pragma once

#include "base/clock.h"
#include "profile/snapshot.h"

/* A job that first shows up this soon after a loss may have had a whole step in it. */
#define LOSSES_DOUBT_NS (60 * SECOND)

/* Some of the intervals between snapshots in which anything was lost. */
struct loss {
    uint64_t from_ns; /* when the first began, from the start of the capture */
    uint64_t length_ns;
    uint64_t before_ns; /* the length of all that came before them */
};

struct losses;

struct losses *losses__new(void);
void losses__free(struct losses *losses);
void losses__add(struct losses *losses, const struct snapshot *snapshot);

/* Those in the life of a job; none unless it was alive in the last interval. With no job, those
 * that a job would have if it showed up now. */
struct loss losses__of(const struct losses *losses, const char *job, int64_t uid);

struct loss losses__latest(const struct losses *losses);

/* The length that the holder of `taken_ns`, which starts at 0, has not been given yet. */
uint64_t loss__take(struct loss loss, uint64_t *taken_ns);

struct gap loss__gap(struct loss loss);
