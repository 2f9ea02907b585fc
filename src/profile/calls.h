/* Where routines were called from, over all processes. */
#pragma once

#include "profile/summary.h"

/* Some of the calls of one routine. */
struct call_part {
    const struct routine_summary *row;
    uint64_t calls;
    bool complete; /* `calls` is not just a lower bound */
    struct figure time;
};

/* Return addresses on one line of source are one caller. */
struct caller_summary {
    struct call_part part;
    const struct place *place; /* NULL for the calls whose place was not recorded */
};

struct call_edge {
    struct call_part part;
    const struct routine *parent; /* NULL for calls outside all profiled routines */
    unsigned depth;               /* in the tree; 0 at its top */
    bool repeated; /* the routine has callees, which are listed where it takes the most time */
};

struct calls {
    GArray *callers; /* struct caller_summary, of all routines, the longest time first */
    /* struct call_edge: each pair of parent and routine once, depth first, the longest first among
     * siblings. The callees below a routine are those of all its calls, whatever their parent. */
    GArray *tree;
};

/* The caller owns the result, which must not outlive the summary. */
struct calls *calls__of_profile(const struct summary *whole);
void calls__free(struct calls *calls);

/* As "solver.f90:12", or else "libfoo.so+0x1a2b", without folders. The caller owns the result. */
char *place__describe(const struct place *place, const struct profile *profile);
