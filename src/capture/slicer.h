/* The time spent in each library, stretch by stretch of the run. */
#pragma once

#include "capture/scope.h"

struct slicer;

struct slicer *slicer__new(struct scope *scope);
void slicer__free(struct slicer *slicer);

/* Call as the collector's on_record. */
void slicer__on_record(struct slicer *slicer, const struct process *record);

/* When the next reading is due. They come more seldom as the run goes on, or if they are costly. */
uint64_t slicer__due_ns(const struct slicer *slicer);

/* Call just after the feed was read. */
void slicer__read(struct slicer *slicer);

/* Once every process has been collected: writes the run's slices. */
void slicer__finish(struct slicer *slicer, uint64_t end_ns);
