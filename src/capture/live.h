/* Snapshots of a capture that goes on. */
#pragma once

#include "capture/scope.h"
#include "profile/snapshot.h"

struct live;

struct live *live__new(struct scope *scope);
void live__free(struct live *live);

/* Call as the collector's on_record. */
void live__on_record(struct live *live, const struct tracked *process);

/* Call just after the feed was read. The caller owns the result, and fills in its health. */
struct snapshot *live__snapshot(struct live *live);
