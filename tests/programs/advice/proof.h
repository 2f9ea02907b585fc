/* Each program here has one fault if its argument is "fault", and follows the advice if it is
 * "twin". It prints the time that the fault took by its own clocks, as JSON. */
#pragma once

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

struct watch {
    double wall_s, cpu_s;
};

static inline bool has_fault(int count, char **arguments)
{
    if (count < 2 || (strcmp(arguments[1], "fault") != 0 && strcmp(arguments[1], "twin") != 0))
        exit(2);
    return strcmp(arguments[1], "fault") == 0;
}

static inline double read_clock(clockid_t clock)
{
    struct timespec now;

    clock_gettime(clock, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static inline void start(struct watch *watch)
{
    watch->wall_s -= read_clock(CLOCK_MONOTONIC);
    watch->cpu_s -= read_clock(CLOCK_THREAD_CPUTIME_ID);
}

static inline void stop(struct watch *watch)
{
    watch->cpu_s += read_clock(CLOCK_THREAD_CPUTIME_ID);
    watch->wall_s += read_clock(CLOCK_MONOTONIC);
}

static inline int show(struct watch watch)
{
    return printf("{\"wall_s\": %.6f, \"cpu_s\": %.6f}\n", watch.wall_s, watch.cpu_s) < 0;
}

/* With a heavy diagonal, so that a square one has an inverse. */
static inline double *new_matrix(int rows, int columns)
{
    double *matrix = malloc(sizeof(double) * rows * columns);

    if (!matrix)
        exit(1);
    for (int i = 0; i < rows * columns; i++)
        matrix[i] = i % (rows + 1) ? 1.0 / (1 + i % 7) : rows;
    return matrix;
}

typedef void gemm(const char *, const char *, const int *m, const int *n, const int *k,
                  const double *alpha, const double *a, const int *lda, const double *b,
                  const int *ldb, const double *beta, double *c, const int *ldc);
gemm dgemm_;

/* c = a b, where a is square. It is a macro so that the call has its user's line. */
#define MULTIPLY(routine, order, columns, a, b, c)                                                 \
    routine("N", "N", &(int){order}, &(int){columns}, &(int){order}, &(double){1}, a,              \
            &(int){order}, b, &(int){order}, &(double){0}, c, &(int){order})
