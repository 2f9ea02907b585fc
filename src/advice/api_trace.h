/* What rules with needs = "trace" get, which docs/rules.md describes. */
#pragma once

#include "advice/inquiry.h"

extern const struct api_part api_trace;
