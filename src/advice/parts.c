#include "advice/api_trace.h"

const struct api_part *const api_parts[] = {&api_trace, NULL};
