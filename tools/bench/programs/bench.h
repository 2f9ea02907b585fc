/* What the benchmark's programs share. Each prints its results as lines of "name value". */
#pragma once

#include <err.h>
#include <stdlib.h>
#include <time.h>

double ddot_(const int *n, const double *x, const int *incx, const double *y, const int *incy);

/* Moments that are compared between programs are in CLOCK_REALTIME, which bash can read too. */
static inline double seconds_on(clockid_t clock)
{
    struct timespec time = {0};

    clock_gettime(clock, &time);
    return (double)time.tv_sec + (double)time.tv_nsec * 1e-9;
}

static inline double positive(const char *text)
{
    char *end;
    double value = strtod(text, &end);

    if (*end || !(value > 0))
        errx(2, "'%s' is not a positive number", text);
    return value;
}
