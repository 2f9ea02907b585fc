/* The gaps of many processes, taken together. */
#pragma once

#include "profile/profile.h"

#define GAP_REASONS (GAP_UNPROBED + 1)

/* What the gaps do to a figure, from the least harm to the most. */
enum coverage {
    COVERAGE_FULL,
    COVERAGE_SAMPLED,
    COVERAGE_BLIND,
};

/* Gaps of one library, routine, reason and sampling: the earliest start, the longest length. */
struct gap_group {
    struct gap gap;
    uint64_t processes;
};

struct gaps *gaps__new(const struct profile *profile);
void gaps__free(struct gaps *gaps);
void gaps__add_process(struct gaps *gaps, const struct process *process);

/* struct gap_group, in the order in which they were met. The array belongs to `gaps`. */
const GPtrArray *gaps__groups(const struct gaps *gaps);

/* A set of 1 << enum gap_reason: why the routine has gaps. */
unsigned gaps__reasons(const struct gaps *gaps, uint32_t routine);

enum coverage gaps__of_routine(const struct gaps *gaps, uint32_t routine);
enum coverage gaps__of_library(const struct gaps *gaps, uint32_t library);
enum coverage gaps__worst(const struct gaps *gaps);

/* As files and JSON spell it. */
const char *gap_reason__name(enum gap_reason reason);
