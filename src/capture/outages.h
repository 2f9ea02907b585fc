/* Works out, for each process, when its calls may have gone uncounted. */
#pragma once

#include "capture/tracked.h"

struct outages;

/* `processes` maps pids to the live struct tracked, and stays the caller's. */
struct outages *outages__new(struct profile *profile, GHashTable *processes);
void outages__free(struct outages *outages);

/* Nothing before this counts as a gap. */
void outages__start(struct outages *outages, uint64_t start_ns);

/* A time without probes on one family, or with NULL on any. Each has one open at most. */
void outages__open(struct outages *outages, struct family *family, enum gap_reason reason,
                   uint64_t from_ns);
void outages__close(struct outages *outages, struct family *family, uint64_t to_ns);

/* Adds a gap to a record directly. */
void outages__add(const struct outages *outages, struct process *record, struct gap gap,
                  uint64_t from_ns, uint64_t to_ns);

/* Adds all that is still open, and the gaps in its own uses, to a process that ends. */
void outages__finish_process(struct outages *outages, struct tracked *process, uint64_t end_ns);

/* A family is shed with all its spellings. Where one of them was called, this drops the gaps of
 * those that never were, which would only be noise. */
void outages__prune(struct outages *outages, const struct catalog *catalog);
