/* What follows from a study's runs. */
#pragma once

#include "scale/fit.h"
#include "scale/study.h"

#define MOST_BINS 10

/* The successful runs with one number of threads and one size. */
struct point {
    unsigned threads;
    uint64_t size;
    struct scatter wall;
    double used[RESOURCES];     /* means */
    double speedup, efficiency; /* NAN without a run on one thread */
    bool is_fitted;             /* it has no more threads than there are cores */
};

struct bins {
    unsigned count;
    double from_s, width_s;
    unsigned runs[MOST_BINS];
};

/* A part that holds the program back, and what to do about it. */
struct limit {
    const struct part *part; /* NULL for the program as a whole */
    char *evidence;
    const char *advice;
};

struct analysis {
    const struct study *study;
    struct point stability;
    struct bins histogram;
    GArray *by_size, *by_threads; /* struct point, ascending */
    const struct point *widest;   /* the fitted one with the most threads, if above 1; or NULL */
    struct fit growth, amdahl;
    bool is_noisy;
    char *verdict;     /* a sentence or two */
    GPtrArray *limits; /* struct limit, the worst first */
};

/* Adds its warnings and the sections that have no data to the study, which must outlive the result.
 * The caller owns that. */
struct analysis *analysis__new(struct study *study);
void analysis__free(struct analysis *analysis);

/* For analysis.c: sets `verdict` and `limits` from the rest. */
void verdict__reach(struct analysis *analysis);
