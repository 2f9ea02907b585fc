/* Each output format has a file of its own. */
#pragma once

#include "profile/summary.h"
#include "report/report.h"

void text__write(const struct summary *summary, const struct report_options *options, FILE *out);
void csv__write(const struct summary *summary, const struct report_options *options, FILE *out);
void json__write(const struct summary *summary, const struct report_options *options, FILE *out);

void diff_text__write(const struct comparison *comparison, const struct report_options *options,
                      FILE *out);
void diff_csv__write(const struct comparison *comparison, const struct report_options *options,
                     FILE *out);
void diff_json__write(const struct comparison *comparison, const struct report_options *options,
                      FILE *out);

/* One cell, which stays text whatever the name holds. */
void csv__write_name(const char *name, const char *mark, FILE *out);
