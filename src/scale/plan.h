/* The builds and runs of a study, in their order. */
#pragma once

#include "scale/study.h"

enum action {
    ACTION_BUILD,
    ACTION_WARM_UP,
    ACTION_TIME_SIZE,
    ACTION_TIME_THREADS,
    ACTION_INSPECT,
    ACTION_PROFILE,
    ACTION_BUILD_LEVEL,
    ACTION_TIME_LEVEL,
    ACTION_LIST_LOOPS,
    ACTION_RESTORE,
    ACTION_MEASURE,
    ACTION_HPCC,
};

struct step {
    enum action action;
    unsigned threads, level;
    uint64_t size; /* 0 where the runs before it decide */
};

/* struct step; the caller owns the array. The study is told what will be left out. `why_no_probes`
 * is NULL if probes can be placed. */
GArray *plan__new(struct study *study, const char *why_no_probes);
