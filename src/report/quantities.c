#include "report/quantities.h"

#include "base/clock.h"

struct quantity quantity__time(struct figure figure)
{
    /* "Less than nothing" is only as good as the measurement that it came from. */
    bool is_nothing = figure.quality == QUALITY_UPPER_BOUND && !figure.ns;
    struct quantity time = quantity__of((double)figure.ns / SECOND, UNIT_SECONDS,
                                        is_nothing ? QUALITY_ESTIMATE : figure.quality);

    time.error = (double)figure.error_ns / SECOND;
    return time;
}

struct quantity quantity__share(struct figure figure, uint64_t whole_ns)
{
    struct quantity share =
        quantity__of(figure__share(figure, whole_ns), UNIT_SHARE, figure.quality);

    share.error = whole_ns ? (double)figure.error_ns / (double)whole_ns : 0;
    return share;
}

struct quantity quantity__span(uint64_t ns)
{
    return quantity__time(
        (struct figure){.ns = ns, .quality = ns ? QUALITY_EXACT : QUALITY_UNKNOWN});
}

struct quantity quantity__count(uint64_t count, bool complete)
{
    /* "At least nothing" says nothing. */
    enum quality partial = count ? QUALITY_LOWER_BOUND : QUALITY_UNKNOWN;

    return quantity__of((double)count, UNIT_COUNT, complete ? QUALITY_EXACT : partial);
}

struct quantity quantity__measure(struct measure measure, enum unit unit)
{
    return quantity__of(measure.value, unit, measure.quality);
}

struct quantity quantity__traffic(struct mpi_count count, enum unit unit)
{
    return quantity__of((double)count.value, unit, count.quality);
}
