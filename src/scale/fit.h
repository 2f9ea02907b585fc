/* The statistics of a study, as pure functions. What cannot be told is NAN. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* A value with its 95% confidence interval. */
struct interval {
    double value, low, high;
};

struct scatter {
    size_t count;
    double mean, geometric_mean, min, max;
    double deviation; /* of the sample, so it takes two values */
    double error;     /* half the width of the mean's 95% interval */
};

/* `values` are positive. */
struct scatter fit__scatter(const double *values, size_t count);

/* One run: its threads or size, and its time. Both are positive. */
struct observation {
    double x, seconds;
};

struct fit {
    struct interval result;
    double unclamped; /* of a serial fraction, which the times can put outside 0 to 1 */
    double scale;     /* the model's time at x = 1 */
    double misfit;    /* how far the mean at some x is from the model at most, as a share */
    bool rejected;    /* the means stray from the model by more than their noise explains */
    size_t points;    /* distinct values of x; any model of two parameters fits two */
};

/* Fits seconds = scale * (serial + (1 - serial) / threads), and gives `serial`. */
struct fit fit__amdahl(const struct observation *runs, size_t count);

/* Fits seconds = scale * size^exponent, and gives `exponent`. */
struct fit fit__power(const struct observation *runs, size_t count);

/* Speed-ups: of the same problem, and of one that grows with the threads. `threads` may be
 * INFINITY in the first. */
double fit__amdahl_speedup(double serial, double threads);
double fit__gustafson_speedup(double serial, double threads);

/* Student's t that 95% of the distribution stays within. */
double fit__student(size_t degrees_of_freedom);
