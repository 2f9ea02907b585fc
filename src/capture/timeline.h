/* The time spent in each library, stretch by stretch of the run. */
#pragma once

#include "capture/scope.h"

struct timeline;

struct timeline *timeline__new(struct scope *scope);
void timeline__free(struct timeline *timeline);

/* Call as the collector's on_record. */
void timeline__on_record(struct timeline *timeline, const struct process *record);

/* When the next reading is due. They come more seldom as the run goes on, or if they are costly. */
uint64_t timeline__due_ns(const struct timeline *timeline);

/* Call just after the feed was read. */
void timeline__read(struct timeline *timeline);

/* Once every process has been collected: writes the run's slices. */
void timeline__finish(struct timeline *timeline, uint64_t end_ns);
