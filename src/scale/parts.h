/* The parts of a program, its library routines and parallel regions, in one profile for each number
 * of threads. */
#pragma once

#include "profile/summary.h"
#include "web/quantity.h"

/* What must be profiled besides the libraries, for -t: the functions that GCC and Clang make of
 * parallel regions, and the runtimes' functions that start them and wait in them. */
extern const char parts_targets[];

enum part_kind {
    PART_ROUTINE,
    PART_REGION,
    PART_RUNTIME, /* starting regions, and waiting at their ends for more than the slowest */
    PART_SERIAL,  /* the first thread's time outside all the others */
};

struct part_point {
    unsigned threads;
    struct quantity time; /* on the thread that spent the most in it */
    struct quantity calls;
    double call_s;    /* the mean of those that were timed; NAN if none was */
    unsigned team;    /* the threads that entered it */
    bool has_workers; /* libraries ran threads of their own, which may have helped */
    /* 1 - mean / most of the threads' time in it, without waits at barriers. */
    struct quantity imbalance;
    double barrier_s; /* the mean of those waits; an estimate */
};

struct part {
    enum part_kind kind;
    char *name, *library; /* the latter is a path, or NULL */
    char *source;         /* NULL until the caller sets it; freed with the part */
    GArray *points;       /* struct part_point, in the order of their profiles */
};

/* An empty list of struct part, which the caller owns. */
GPtrArray *parts__new(void);
void parts__add(GPtrArray *parts, const struct summary *whole, unsigned threads);

/* Puts first the parts that lose the most time, and then the longest. */
void parts__sort(GPtrArray *parts, unsigned threads);

/* NULL if the part did not run with that many. */
const struct part_point *part__at(const struct part *part, unsigned threads);

/* Against one thread. What is lost is the time beyond that of perfect scaling. */
struct quantity part__speedup(const struct part *part, unsigned threads);
struct quantity part__lost(const struct part *part, unsigned threads);

const char *part_kind__name(enum part_kind kind);
