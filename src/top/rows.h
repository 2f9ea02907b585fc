/* The rows of a view: jobs, processes or routines, with their figures, in order. */
#pragma once

#include "profile/work.h"
#include "top/history.h"

enum view {
    VIEW_JOB,
    VIEW_PROCESS,
    VIEW_ROUTINE,
    VIEWS,
};

enum sort {
    SORT_CORES,
    SORT_GFLOPS,
    SORT_RATE,
    SORT_TIME,
    SORT_CALLS,
    SORT_NAME,
    SORTS,
};

/* As --by and --sort spell them. Each ends with NULL. */
extern const char *const view_names[VIEWS + 1], *const sort_names[SORTS + 1];

struct query {
    enum view view;
    enum sort sort;
    bool reversed;
    bool only_recent;        /* without the jobs and processes that ended before the interval */
    const char *only[VIEWS]; /* the key of the one job, process or routine to count; or NULL */
};

struct activity {
    uint64_t calls;
    bool complete;
    struct figure time;  /* summed over all threads, without profiled callees */
    struct figure total; /* of a routine: with them */
    struct measure flops;
};

struct view_row {
    char *key;
    /* Into the history, and so valid until it changes: */
    const struct process *process; /* one of the row's; NULL for a routine */
    const char *name, *library;    /* of a routine; no name for a library's untied samples */
    unsigned running, processes;
    struct activity spans[SPANS];
};

/* struct view_row. The caller owns the array. */
GPtrArray *rows__find(const struct history *history, const struct query *query);

/* Of some entries. The caller frees it, before the history changes. */
struct summary *rows__summary(const struct history *history, const GPtrArray *entries,
                              enum span span);
