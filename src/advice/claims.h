/* Which time has been charged to a finding already, so that none is charged twice. */
#pragma once

#include "profile/summary.h"

#define NO_WAIT UINT32_MAX

/* What one finding is to be charged with. */
struct claim {
    uint32_t number;
    uint64_t ns;
    bool estimated; /* some of it is not a wait from a trace */
};

struct claims;

/* The caller owns the result, which must not outlive the summary. */
struct claims *claims__new(const struct summary *whole);
void claims__free(struct claims *claims);

/* Lets waits have the numbers from 0 to `count` - 1. */
void claims__expect_waits(struct claims *claims, uint32_t count);
uint32_t claims__waits(const struct claims *claims);

struct claim claims__open(struct claims *claims);

/* Adds to the claim what is still free of `ns`: of the self time of the routines of that name, or
 * with a `wait`, of the first `ns` of that wait in such a routine. No `routine` stands for the time
 * outside the libraries. False if the rule has made too many charges. */
bool claims__charge(struct claims *claims, struct claim *claim, const char *routine, uint32_t wait,
                    uint64_t ns);

/* Of the routines of that name. */
uint64_t claims__claimed(const struct claims *claims, const char *routine);

/* When a rule ends: undoes its claims, but for those whose numbers are in the set `kept`. */
void claims__settle(struct claims *claims, GHashTable *kept);
