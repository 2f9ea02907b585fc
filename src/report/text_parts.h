/* The text report's tables of sizes, of callers and of who called whom. */
#pragma once

#include "profile/breakdown.h"
#include "report/page.h"

/* Leaves out a table that would be empty. */
void text_parts__write(const struct summary *summary, const struct breakdown *breakdown,
                       struct page *page, bool all);
