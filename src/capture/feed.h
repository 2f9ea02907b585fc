/* What happens to the scope, in the order in which it happened. It comes from several rings: the
 * BPF programs' events, and each processor's records of mappings. */
#pragma once

#include "capture/kernel.h"
#include "procs/mapwatch.h"

struct feed;

struct feed_reader {
    void (*event)(void *context, const struct event *event);
    bool (*change)(void *context, const struct change *change); /* whether it was of interest */
    void *context;
    bool scope_is_empty; /* then no change matters until there is an event */
};

/* With `may_batch`, a scope that keeps making news is read a few times a second, and not at once.
 * Requests from the BPF side never wait. */
struct feed *feed__new(const struct kernel *kernel, bool may_batch, GError **error);
void feed__free(struct feed *feed);

/* Readable when there is news. But during a batch, or while only other processes are mapping code,
 * that does not count, and the feed has to be read again by the time that feed__due_ns gives. */
int feed__fd(const struct feed *feed);
uint64_t feed__due_ns(const struct feed *feed);

/* Delivers all that happened before the call. Returns whether it has held back something later. */
bool feed__read(struct feed *feed, const struct feed_reader *reader);
