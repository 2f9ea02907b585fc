/* How far a number can be trusted. */
#pragma once

#include <stdbool.h>

/* The first three are ordered: a sum is as good as its worst part. */
enum quality {
    QUALITY_EXACT,
    QUALITY_ESTIMATE,
    QUALITY_LOWER_BOUND,
    QUALITY_UPPER_BOUND,
    QUALITY_UNKNOWN,
};

#define QUALITIES (QUALITY_UNKNOWN + 1)

/* Of a sum whose parts are not upper bounds. A lower bound of 0 says nothing, so it is unknown. */
enum quality quality__of_sum(enum quality one, enum quality other, bool is_positive);

/* As JSON spells it. */
const char *quality__name(enum quality quality);
