/* Each output format has a file of its own. */
#pragma once

#include "profile/summary.h"
#include "report/report.h"

void text__write(const struct summary *summary, const struct report_options *options, FILE *out);
void csv__write(const struct summary *summary, const struct report_options *options, FILE *out);
void json__write(const struct summary *summary, const struct report_options *options, FILE *out);
void html__write(const struct summary *summary, const struct report_options *options, FILE *out);
void ipm_xml__write(const struct summary *summary, const struct report_options *options, FILE *out);
void trace_events__write(const struct summary *summary, const struct report_options *options,
                         FILE *out);

/* False, with an error, if the profile holds nothing that the format could say. */
bool ipm_xml__check(const struct summary *summary, GError **error);
bool trace_events__check(const struct summary *summary, GError **error);

void diff_text__write(const struct comparison *comparison, const struct report_options *options,
                      FILE *out);
void diff_csv__write(const struct comparison *comparison, const struct report_options *options,
                     FILE *out);
void diff_json__write(const struct comparison *comparison, const struct report_options *options,
                      FILE *out);

/* One cell, which stays text whatever the name holds. */
void csv__write_name(const char *name, const char *mark, FILE *out);
