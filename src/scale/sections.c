/* Phrases that the sections share. */
#include "scale/sections.h"

#include "base/plural.h"

#include <inttypes.h>

struct label section__setting(unsigned threads, uint64_t size)
{
    struct label problem = size ? label__of(" at size %" PRIu64, size) : label__of("%s", "");

    if (!threads)
        return label__of("%s", size ? problem.text + 1 : "as it is given");
    return label__of("%u thread%s%s", threads, plural(threads, "s"), problem.text);
}

struct label section__figure(double value, enum unit unit)
{
    return quantity__text(quantity__of(value, unit, QUALITY_EXACT));
}
