/* What the machine can do at best, to compare a program with. */
#pragma once

#include "scale/machine.h"

/* Over all cores. Each is NAN if it was not measured. */
struct speed {
    double gflops;      /* multiplications and additions of doubles, in registers */
    double bytes_per_s; /* a[i] = b[i] + s * c[i] in memory, counted as STREAM does */
};

/* Takes about a second. */
struct speed speed__measure(const struct machine *machine);
