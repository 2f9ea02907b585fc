/* MPI calls. */
#pragma once

#include "argument.h"
#include "timing.h"

/* The call's frame is on top, and its arguments can be read. */
__noinline int mpi_enter(__u32 call)
{
    return call;
}

/* The frame is still on top. `ns` is its duration, if it is timed and `end` is not CALL_ABANDONED.
 */
__noinline int mpi_leave(int end, __u64 ns, __u64 end_ns)
{
    return end + ns + end_ns;
}
