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

/* Adds all that is still open, and the gaps in its own uses, to the record of a process that ends,
 * or to a copy. */
void outages__complete(const struct outages *outages, const struct tracked *process,
                       struct process *record, uint64_t end_ns);

/* Makes the gaps of the profile's processes ready to be shown. A family is shed with all its
 * spellings; where one of them was called, the gaps of those that never were are only noise. */
void outages__tidy(const struct outages *outages, const GPtrArray *shed_families);
