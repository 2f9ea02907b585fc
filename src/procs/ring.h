/* The buffer through which a perf event passes its records. */
#pragma once

#include <linux/perf_event.h>
#include <stddef.h>

/* `record` is whole, and valid during the visit only. */
typedef void record_visitor(const struct perf_event_header *record, void *context);

/* Visits and releases the records so far. `data_size` bytes follow the page at `ring`. */
void ring__drain(struct perf_event_mmap_page *ring, size_t data_size, record_visitor *visit,
                 void *context);
