/* A profile as the XML log that IPM's ipm_parse reads. */
#pragma once

#include "profile/summary.h"
#include "report/report.h"

/* False, with an error, if the profile holds nothing that such a log could say. */
bool ipm_xml__check(const struct summary *summary, GError **error);

void ipm_xml__write(const struct summary *summary, const struct report_options *options, FILE *out);
