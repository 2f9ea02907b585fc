/* What a study has measured, as plain data. Everything that it points to is its own. */
#pragma once

#include "advice/advice.h"
#include "scale/design.h"
#include "scale/hot.h"
#include "scale/hpcc.h"
#include "scale/parts.h"
#include "scale/speed.h"

#define LEVELS 4
extern const char *const level_names[LEVELS];

enum resource {
    RESOURCE_WALL,
    RESOURCE_USER,
    RESOURCE_SYSTEM,
    RESOURCE_PEAK_MEMORY, /* of the largest process */
    RESOURCE_MINOR_FAULTS,
    RESOURCE_MAJOR_FAULTS,
    RESOURCE_WAITS,
    RESOURCE_PREEMPTIONS,
    RESOURCES,
};

extern const struct resource_kind {
    const char *key, *title;
    enum unit unit;
} resource_kinds[RESOURCES];

/* A timed run that succeeded. */
struct trial {
    unsigned threads;
    uint64_t size; /* 0 if there are no sizes */
    double used[RESOURCES];
};

struct failure {
    char *what; /* "A run", "The build" */
    char *command, *cause, *output;
    unsigned times;
};

struct omission {
    const char *section; /* one of those below */
    char *reason;        /* a clause */
};

#define SECTION_SPEED "Measured speed"
#define SECTION_HPCC "HPCC"
#define SECTION_STABILITY "Stability"
#define SECTION_SIZES "Size scaling"
#define SECTION_THREADS "Thread scaling"
#define SECTION_LEVELS "Optimization levels"
#define SECTION_LOOPS "Vectorization"
#define SECTION_HOT "Hot functions"
#define SECTION_COUNTERS "Hardware counters"
#define SECTION_PARTS "Routines and regions"

struct study {
    struct design *design; /* its threads include 1, and its sizes are {0} if none were given */
    struct machine *machine;
    int64_t started; /* seconds since the epoch */
    double duration_s;
    int interruption; /* the signal that ended it early, or 0 */

    unsigned cores;   /* more threads than these are not fitted */
    unsigned threads; /* the most that fit: those of all runs but the ones that vary them */
    uint64_t size;    /* of the runs that vary the threads, and of the profiles */
    char *flags;      /* NULL unless it was built with ours */
    char *compiler;   /* NULL if unknown */

    GArray *trials; /* struct trial, in the order they ran */
    uint64_t level_size;
    GArray *levels[LEVELS]; /* double: seconds */
    struct speed speed;
    struct hpcc hpcc; /* all 0 if it was not run */

    /* Each is NULL if it was left out. */
    GPtrArray *loops; /* struct loop */
    struct hot *hot;
    GArray *counters;        /* struct counter */
    struct profile *profile; /* the one with the most threads */
    struct advice *advice;   /* on that profile */

    GPtrArray *parts;          /* struct part */
    unsigned profiled_threads; /* the most that were profiled */
    double profiled_s;         /* the time of that run */
    struct quantity flops;     /* of its library calls */

    GPtrArray *failures;  /* struct failure */
    GPtrArray *omissions; /* struct omission */
    GPtrArray *warnings;  /* char *: whole sentences */
};

/* Takes both. The caller owns the result. */
struct study *study__new(struct design *design, struct machine *machine);
void study__free(struct study *study);

/* Returns the entry, which counts the failures of one command. */
const struct failure *study__fail(struct study *study, const char *what, const char *command,
                                  const struct outcome *outcome);

/* The first reason for a section stands. */
void study__omit(struct study *study, const char *section, const char *format, ...)
    G_GNUC_PRINTF(3, 4);
void study__warn(struct study *study, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* One resource (double) of each trial with these threads and size. The caller owns the result. */
GArray *study__values(const struct study *study, unsigned threads, uint64_t size,
                      enum resource resource);
