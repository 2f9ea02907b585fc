/* Each output format has a file of its own. */
#pragma once

#include "profile/summary.h"
#include "report/report.h"

void text__write(const struct summary *summary, const struct report_options *options, FILE *out);
void csv__write(const struct summary *summary, const struct report_options *options, FILE *out);
void json__write(const struct summary *summary, const struct report_options *options, FILE *out);
