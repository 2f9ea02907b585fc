/* Samples and counts one command and its descendants through perf, in user mode only: that much
 * most kernels allow without privilege. */
#pragma once

#include "scale/runner.h"

#include <stdint.h>

struct counter {
    const char *name;
    double value;
    bool is_scaled; /* it shared the hardware, and was counted only part of the time */
};

/* Where a sample fell. */
struct hit {
    const char *file; /* the inspector's own; NULL if the code is in none */
    uint64_t offset;
};

struct inspector;

/* `cpu_s` is the processor time that the command is expected to take. */
struct inspector *inspector__new(double cpu_s);
void inspector__free(struct inspector *inspector);

/* For one task. */
struct observer inspector__observer(struct inspector *inspector);

/* After the task. The caller owns each result. */

/* struct hit; NULL means an error. */
GArray *inspector__hits(struct inspector *inspector, GError **error);

/* struct counter: those that the machine has. */
GArray *inspector__counters(const struct inspector *inspector);
