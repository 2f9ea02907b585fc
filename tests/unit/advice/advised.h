/* The advice on a profile that was built by hand. */
#pragma once

#include "advice/advice.h"
#include "profile/builders.h"

#include <math.h>

static inline void free_advice(struct advice **advice)
{
    advice__free(*advice);
}

#define AUTO_ADVICE __attribute__((cleanup(free_advice))) struct advice *

static inline struct advice *advise_with(const struct profile *profile,
                                         const struct rulebook *rules)
{
    AUTO_SUMMARY summary = summary__of_profile(profile);

    return advice__new(summary, rules);
}

/* The rule's first, or NULL. */
static inline const struct finding *finding_of(const struct advice *advice, const char *rule)
{
    for (guint i = 0; i < advice->findings->len; i++)
        if (g_str_equal(((const struct finding *)advice->findings->pdata[i])->rule, rule))
            return advice->findings->pdata[i];
    return NULL;
}

static inline double lost_to(const struct advice *advice, const char *rule)
{
    const struct finding *finding = finding_of(advice, rule);

    return finding ? (double)finding->lost.ns / SECOND : 0;
}

static inline void assert_lost(const struct advice *advice, const char *rule, double seconds)
{
    if (fabs(lost_to(advice, rule) - seconds) > 1e-3)
        fail_msg("%s lost %g s, not %g s", rule, lost_to(advice, rule), seconds);
}
