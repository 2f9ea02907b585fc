/* Frame rules for assembly without unwind tables, from what its code does to the stack pointer. */
#pragma once

#include "sites/cfi.h"

/* `function` holds `address`. The rule is CFA_UNKNOWN where the code does not settle it. */
struct frame_rule depth__rule(const struct code *function, uint64_t address);
