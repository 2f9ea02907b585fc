/* Two profiles, routine by routine. */
#pragma once

#include "profile/work.h"

#define SIDES_COMPARED 2

/* What the spellings of one routine have in common. The result outlives the comparison. */
typedef const char *family_fn(const char *name);

enum verdict {
    VERDICT_FASTER, /* the second took less time, by more than the errors */
    VERDICT_SLOWER,
    VERDICT_WITHIN_ERROR,
    VERDICT_UNDECIDED, /* a bound or an unknown time leaves it open */
    VERDICT_ONLY_FIRST,
    VERDICT_ONLY_SECOND,
};

/* The second time over the first. */
struct ratio {
    struct measure measure;
    double error; /* of an estimate */
    enum verdict verdict;
};

/* A family in one profile, over all its spellings and libraries. */
struct compared_side {
    GPtrArray *rows; /* const struct routine_summary, the longest first; empty if it has none */
    struct routine_summary sum; /* with `routine`, `tally`, `complete` and `total` */
};

struct compared_routine {
    const char *name; /* the spelling if there is just one, and else the family */
    struct compared_side sides[SIDES_COMPARED];
    struct ratio ratio;
};

struct comparison {
    const struct summary *sides[SIDES_COMPARED];
    /* struct compared_routine, by the longer of its times, the longest first. */
    GPtrArray *routines;
};

/* The caller owns the result, which must outlive neither summary. */
struct comparison *comparison__new(const struct summary *first, const struct summary *second,
                                   family_fn *family_of);
void comparison__free(struct comparison *comparison);

/* Each time is exact, an estimate, a lower bound or unknown. */
struct ratio ratio__of(struct figure first, struct figure second);

/* As JSON and CSV spell it. */
const char *verdict__name(enum verdict verdict);
