/* What a stack walk asks of a file. Samples return to the same few places, so the answers are kept
 * in tables of a fixed size. Addresses are the file's own. */
#pragma once

#include "sites/binary.h"
#include "sites/cfi.h"

struct frame_rule frames__rule(struct binary *binary, uint64_t address);

struct call {
    uint64_t target; /* the function that it enters, or 0 */
    uint64_t slot;   /* or else the pointer that leads there, or 0 */
};

/* False if no call ends at `return_address`. */
bool frames__call_before(struct binary *binary, uint64_t return_address, struct call *call);

/* Whether the function that starts at `address` may end by jumping to another. */
bool frames__may_tail_call(struct binary *binary, uint64_t address);
