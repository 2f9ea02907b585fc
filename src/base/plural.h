#pragma once

#include <stdint.h>

/* What a noun ends with after that number: `ending`, or nothing after 1. */
static inline const char *plural(uint64_t count, const char *ending)
{
    return count == 1 ? "" : ending;
}
