/* The end of the text report: what was missed and why, and what profiling cost. */
#pragma once

#include "profile/summary.h"
#include "report/page.h"

void caveats__write(const struct summary *summary, const struct page *page);
