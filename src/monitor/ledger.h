/* Turns snapshots, which hold all that each process has done so far, into counters that only grow.
 */
#pragma once

#include "monitor/series.h"
#include "profile/snapshot.h"

struct ledger;

/* `series` must outlive it. */
struct ledger *ledger__new(struct series *series);
void ledger__free(struct ledger *ledger);

/* One round of the series: adds what is new in the snapshot, and lets old rows expire. */
void ledger__add(struct ledger *ledger, const struct snapshot *snapshot, uint64_t generation);
