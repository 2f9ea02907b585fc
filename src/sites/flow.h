/* The instructions of one stretch of code, found by following its control flow. */
#pragma once

#include "sites/arch.h"

#include <glib.h>

struct flow {
    struct code code; /* borrowed */
    uint8_t *marks;
    /* Each holds struct instruction. */
    GArray *returns, *calls, *indirect_jumps, *references;
    /* uint64_t: where direct jumps, branches and the last instruction lead outside. */
    GArray *exits;
    bool broken; /* it met bytes that are no instruction */
};

typedef struct flow flow_t; /* g_autoptr needs one word */

struct flow *flow__new(const struct code *code);
void flow__free(struct flow *flow);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(flow_t, flow__free)

/* Adds what can be reached from an address that is known to hold an instruction. */
void flow__follow(struct flow *flow, uint64_t address);

/* Whether anything but padding has not been reached. */
bool flow__has_gaps(const struct flow *flow);

/* Adds the code that only jump tables and exceptions reach. It adds nothing, and returns false, if
 * there is any sign that the gaps hold data. */
bool flow__fill_gaps(struct flow *flow);

/* An instruction starts here, and none that was found covers it. */
bool flow__is_boundary(const struct flow *flow, uint64_t address);
bool flow__follows_call(const struct flow *flow, uint64_t address);

/* Whether the code branches to, or takes, an address from `low` to `high`, inclusive. */
bool flow__targets(const struct flow *flow, uint64_t low, uint64_t high);
