/* The metrics of the profiler itself. */
#pragma once

#include "monitor/exposition.h"
#include "profile/snapshot.h"

/* How many series vitals__write adds. */
#define VITALS_SERIES 19

/* The state of the monitor's outputs. */
struct vitals {
    uint64_t series, series_limit, interval_ns;
    uint64_t write_errors, unsaved_jobs, dropped_processes;
};

void vitals__write(const struct vitals *vitals, const struct snapshot *snapshot,
                   struct exposition *exposition);
