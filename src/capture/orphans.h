/* Calls whose uretprobe belongs to a link that is going away. The kernel reports a return only to
 * the link that saw the entry, so these need a probe at their return address instead. */
#pragma once

#include "capture/kernel.h"

struct orphan {
    int pid;
    uint32_t routine;
    uint64_t return_address;
};

/* The open calls of that link (struct orphan); the caller owns the array. */
GArray *orphans__find(const struct kernel *kernel, uint32_t link);
