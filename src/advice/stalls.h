/* The single waits of a world. */
#pragma once

#include "advice/world.h"

enum pattern {
    PATTERN_LATE_SENDER,
    PATTERN_LATE_RECEIVER,
    PATTERN_BLOCKED_SENDER,
    PATTERN_MULTIPLE_OUTPUT,
    PATTERN_WRONG_ORDER,
    PATTERN_WAIT_AT_BARRIER,
    PATTERN_WAIT_AT_NXN,
    PATTERN_LATE_BROADCAST,
    PATTERN_EARLY_REDUCE,
    PATTERNS,
};

struct stall {
    enum pattern pattern;
    int64_t ns;
    uint32_t waiter, cause; /* operations */
    uint32_t third;         /* the receive that wait_group.third describes, or NO_INDEX */
};

typedef void stall_visitor(void *context, const struct stall *stall);

/* Returns the largest doubt about two clocks that made a wait go unreported; 0 if none did. */
int64_t stalls__each(const struct world *world, stall_visitor *visit, void *context);
