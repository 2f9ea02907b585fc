#include "advice/inquiry.h"

const struct api_part *const api_parts[] = {NULL};
