/* What the rules find in a profile. Texts come from rules and profiles, so whoever shows them must
 * escape them. */
#pragma once

#include "profile/summary.h"

struct rulebook; /* see rulebook.h */

struct finding_site {
    char *routine;
    char *where;             /* as place__describe has it */
    char *function, *source; /* each NULL if unknown */
    uint32_t line;           /* 0 if unknown */
};

struct finding {
    char *rule;        /* "tiny-calls" */
    char *title;       /* "Many tiny calls" */
    char *description; /* of the pattern in general */
    char *evidence;    /* what was seen in this profile */
    char *advice;      /* what to change */
    /* Summed over threads and processes, as the summary's run_ns is. The quality is exact if it was
     * measured, a lower bound if only a part was, an estimate, or unknown for a fault whose cost
     * cannot be told. */
    struct figure lost;
    GArray *ranks; /* int, ascending */
    GArray *sites; /* struct finding_site, the most important first */
};

struct advice {
    GPtrArray *findings; /* struct finding, the most time lost first */
    GPtrArray *failures; /* char *: for each broken rule, "FILE:LINE: cause" */
    GPtrArray *notes;    /* char *: whole sentences on what could not be looked for */
    uint64_t run_ns;     /* what shares of the time lost are shares of */
    unsigned trivial;    /* findings that were left out as too small to matter */
};

/* Runs every rule; with a NULL `rules`, those that are built in. The caller owns the result, which
 * points into nothing else. */
struct advice *advice__new(const struct summary *whole, const struct rulebook *rules);
void advice__free(struct advice *advice);
