/* The end of the text report: what was missed and why, and what profiling cost. */
#pragma once

#include "profile/summary.h"
#include "report/page.h"

struct caveat {
    const char *label; /* static: "Shed", "Cost" and the like */
    char *text;        /* whole sentences, not yet made safe to show */
};

/* struct caveat. The caller owns the array. */
GPtrArray *caveats__list(const struct summary *summary);

void caveats__write(const struct summary *summary, const struct page *page);
