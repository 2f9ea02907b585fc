#pragma once

#include "base/error.h"

#include <linux/perf_event.h>

/* Returns a descriptor or a negative errno. */
int perf__open(struct perf_event_attr *attributes, int pid, int cpu);

/* One event on each online processor, as descriptors (int) that the array closes when it is freed.
 * `purpose` completes "cannot ..." in the error. */
GArray *perf__open_everywhere(struct perf_event_attr *attributes, const char *purpose,
                              GError **error);
