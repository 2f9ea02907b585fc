/* The scale along one side of a chart. */
#pragma once

#include "web/quantity.h"

#include <stdbool.h>

#define AXIS_TICKS 12

struct axis {
    const char *title; /* may be NULL */
    enum unit unit;
    bool log;   /* values that are not positive sit at its start; a linear axis starts at 0 */
    bool tight; /* it ends where the data do, not at a round value */

    /* Set by the functions below. */
    double low, high;
    double ticks[AXIS_TICKS];
    unsigned tick_count;
};

/* Makes room for a value. */
void axis__include(struct axis *axis, double value);

/* Chooses the ends, and ticks at round values that part it into about `parts`, which is 2 to 8. */
void axis__settle(struct axis *axis, unsigned parts);

/* How far along a settled axis the value is, from 0 to 100. */
double axis__percent(const struct axis *axis, double value);

struct label axis__tick_text(const struct axis *axis, double value);
