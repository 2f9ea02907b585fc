/* What rules with needs = "trace" get, which docs/trace.md describes. */
#pragma once

#include "advice/inquiry.h"

extern const struct api_part api_trace;
