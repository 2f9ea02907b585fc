#include "base/quality.h"

#include <glib.h>

enum quality quality__of_sum(enum quality one, enum quality other, bool is_positive)
{
    enum quality quality = MIN(MAX(one, other), QUALITY_LOWER_BOUND);

    return quality == QUALITY_LOWER_BOUND && !is_positive ? QUALITY_UNKNOWN : quality;
}

const char *quality__name(enum quality quality)
{
    static const char *const names[] = {
        [QUALITY_EXACT] = "exact",
        [QUALITY_ESTIMATE] = "estimate",
        [QUALITY_LOWER_BOUND] = "lower_bound",
        [QUALITY_UPPER_BOUND] = "upper_bound",
        [QUALITY_UNKNOWN] = "unknown",
    };

    return names[quality];
}
