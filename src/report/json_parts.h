/* A routine's shapes, callers and callees in the JSON report. */
#pragma once

#include "profile/breakdown.h"
#include "report/stream.h"

void json_parts__write(struct stream *stream, const struct profile *profile,
                       const struct routine_parts *parts);

/* The members `name` and `library`. */
void json_parts__name(struct stream *stream, const struct profile *profile,
                      const struct routine *routine);
