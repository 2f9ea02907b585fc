/* Nominal floating-point operations, their rate, and message bytes. */
#pragma once

#include "profile/summary.h"

/* `value` means nothing if the quality is unknown. */
struct measure {
    double value;
    enum quality quality;
};

struct work {
    /* A lower bound if some calls were not counted, sized or seen to return. */
    struct measure flops;
    struct measure gflops; /* per second */
};

/* The rate is that of one calling thread while it is in the routine, with any workers' help. It is
 * an estimate if it rests on only some of the calls, or on a time that is one. */
struct work work__of_routine(const struct routine_summary *row);

/* A call inside another sized call adds nothing. Unknown if no call was sized. */
struct measure work__flops(const struct summary *summary);

/* The same flops, and their rate over all processes together and all the time observed. */
struct work work__of_profile(const struct summary *whole);

/* Of `flops` done in `time`, which is that of all the calls unless `partial`. */
struct measure work__rate(double flops, struct figure time, bool partial);

/* Of an MPI routine's messages, in row->tally.bytes; unknown for any other routine. */
enum quality work__bytes_quality(const struct routine_summary *row);
