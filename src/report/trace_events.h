/* A profile's trace in the Trace Event format, which Perfetto opens. */
#pragma once

#include "report/formats.h"

bool trace_events__check(const struct summary *summary, GError **error);
void trace_events__write(const struct summary *summary, const struct report_options *options,
                         FILE *out);
