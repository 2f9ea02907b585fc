/* The metrics that are kept for each program, for each of its libraries, and for each of their
 * routines. A row holds one value for each column of its kind. Times are in nanoseconds. */
#pragma once

#include "profile/summary.h"

enum row_kind {
    ROW_PROGRAM,
    ROW_LIBRARY,
    ROW_ROUTINE,
    ROW_KINDS,
};

enum {
    PROGRAM_RUN,
    PROGRAM_OVERHEAD,
    PROGRAM_LOST_CALLS,
    PROGRAM_LOST_THREADS,
    PROGRAM_FLOPS,
    PROGRAM_PROCESSES,
    PROGRAM_COLUMNS,
};

/* The rows of libraries and of routines both start with these. */
enum {
    COVERAGE_OBSERVED,
    COVERAGE_UNCOUNTED,
    COVERAGE_UNSAMPLED,
    COVERAGE_COLUMNS,
};

enum {
    LIBRARY_TIME = COVERAGE_COLUMNS,
    LIBRARY_WORKERS,
    LIBRARY_INFO,
    LIBRARY_COLUMNS,
};

#define LATENCY_BUCKETS 8

enum {
    ROUTINE_CALLS = COVERAGE_COLUMNS,
    ROUTINE_TOTAL,
    ROUTINE_SELF,
    ROUTINE_SAMPLED,
    ROUTINE_SAMPLED_CALLS,
    ROUTINE_MISSED_CALLS,
    ROUTINE_FLOPS,
    ROUTINE_BYTES,
    ROUTINE_UNSIZED_CALLS,
    ROUTINE_BUCKETS,
    ROUTINE_TIMED = ROUTINE_BUCKETS + LATENCY_BUCKETS,
    ROUTINE_TIMED_CALLS,
    ROUTINE_COLUMNS,
};

#define MAX_COLUMNS ROUTINE_COLUMNS

enum column_flag {
    COLUMN_TIME = 1 << 0,
    COLUMN_GAUGE = 1 << 1,
    COLUMN_OPTIONAL = 1 << 2, /* left out while it is 0 */
};

struct column {
    const char *name;
    const char *help; /* NULL where the family of the column before goes on */
    unsigned flags;
    const char *histogram; /* the family's name, in the first column of a histogram */
    const char *label;     /* one more, or NULL */
};

const struct column *columns__of(enum row_kind kind);
unsigned columns__count(enum row_kind kind);

/* Each sets the counters that a summary of one process holds, and leaves the other values. */
void columns__of_program(const struct summary *summary, double *values);
void columns__of_library(const struct library_summary *library, double *values);
void columns__of_routine(const struct routine_summary *routine, double *values);
