/* The report as one web page that needs no other file. */
#pragma once

#include "profile/summary.h"
#include "report/report.h"

void html__write(const struct summary *summary, const struct report_options *options, FILE *out);
