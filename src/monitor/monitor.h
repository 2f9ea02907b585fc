/* From snapshots to metrics and jobs' profiles, in threads and processes of their own. */
#pragma once

#include "profile/snapshot.h"

struct monitor;

struct monitor_options {
    const char *listen, *textfile, *job_dir; /* each NULL for none */
    const char *serve_as;                    /* NULL for the default */
    uint32_t max_series;
    uint64_t interval_ns;
};

/* It forks and starts threads, so call it before the capture is loaded and takes its priority.
 * NULL means an error. */
struct monitor *monitor__open(const struct monitor_options *options, GError **error);

/* Where it listens, or NULL. It stays the monitor's. */
const char *monitor__address(const struct monitor *monitor);

/* These three never wait. Add a snapshot only if it is ready; it takes that over. */
bool monitor__is_ready(const struct monitor *monitor);
void monitor__add(struct monitor *monitor, struct snapshot *snapshot);
bool monitor__check(struct monitor *monitor, GError **error);

/* Takes over the last snapshot, and has it written. It waits to be ready, but for no file. */
void monitor__add_last(struct monitor *monitor, struct snapshot *snapshot);

/* Waits until all is written, and frees it. */
bool monitor__close(struct monitor *monitor, GError **error);
