/* Findings, printed. */
#pragma once

#include "advice/advice.h"
#include "report/page.h"

/* How many findings a report ends with. */
#define TOP_FINDINGS 3

/* All of them, for `advise`. */
void advice_text__write(const struct summary *summary, const struct advice *advice, int width,
                        FILE *out);
void advice_json__write(const struct advice *advice, FILE *out);

/* Each runs the rules, which may be NULL, and writes the end of a report. */
struct html;
void advice_text__write_top(const struct summary *summary, const struct rulebook *rules,
                            struct page *page);
void advice_html__write_top(const struct html *html, const struct rulebook *rules);

/* As "0-3, 8" and "ddot_ at solver.c:12 in main". The caller owns each result. */
char *advice_text__ranks(const struct finding *finding);
char *advice_text__site(const struct finding_site *site);

/* What a known loss rests on, such as "measured". */
const char *advice_text__basis(struct figure lost);

/* Whether one of the top findings is a lower bound, for which the notes give the cause. */
bool advice_text__top_needs_notes(const struct advice *advice);
