#include "web/axis.h"

#include <math.h>

/* Whatever a file held, the arithmetic on an axis stays finite. */
#define SMALLEST 1e-30
#define LARGEST 1e60
#define ROUNDING 1e-9
#define SHORT_RANGE 50
#define HOUR 3600.0

void axis__include(struct axis *axis, double value)
{
    if (!(value > 0))
        return;
    value = CLAMP(value, SMALLEST, LARGEST);
    axis->high = MAX(axis->high, value);
    if (axis->log && (!axis->low || value < axis->low))
        axis->low = value;
}

static bool is_whole(enum unit unit)
{
    return unit == UNIT_COUNT || unit == UNIT_INDEX || unit == UNIT_BYTES;
}

static double round_step(enum unit unit, double least)
{
    if (is_whole(unit) && least <= 1)
        return 1;
    if (unit == UNIT_BYTES || unit == UNIT_INDEX)
        return exp2(ceil(log2(least)));

    double power = pow(10, floor(log10(least))), ratio = least / power - ROUNDING;
    return power * (ratio <= 1 ? 1 : ratio <= 2 ? 2 : ratio <= 5 ? 5 : 10);
}

static bool is_in_hours(const struct axis *axis)
{
    return axis->unit == UNIT_SECONDS && !axis->log && axis->high > 2 * HOUR;
}

static void add_tick(struct axis *axis, double value)
{
    if (axis->tick_count < AXIS_TICKS && value >= axis->low * (1 - ROUNDING) &&
        value <= axis->high * (1 + ROUNDING))
        axis->ticks[axis->tick_count++] = value;
}

static void settle_linear(struct axis *axis, unsigned parts)
{
    double scale = is_in_hours(axis) ? HOUR : 1;
    double step = scale * round_step(axis->unit, axis->high / scale / parts);

    if (!axis->tight)
        axis->high = step * MAX(ceil(axis->high / step - ROUNDING), 1);
    for (unsigned i = 0; i <= parts; i++)
        add_tick(axis, i * step);
}

/* Over so short a range, powers of ten alone would leave much of the axis empty. */
static void settle_short_log(struct axis *axis)
{
    axis->high = round_step(UNIT_NUMBER, axis->high * 1.001);
    axis->low = 1 / round_step(UNIT_NUMBER, 1.001 / axis->low);
    axis->ticks[axis->tick_count++] = axis->low;
    while (axis->ticks[axis->tick_count - 1] < axis->high * (1 - ROUNDING)) {
        double next = round_step(UNIT_NUMBER, 1.5 * axis->ticks[axis->tick_count - 1]);

        axis->ticks[axis->tick_count++] = next;
    }
}

static void settle_log(struct axis *axis, unsigned parts)
{
    double base = axis->unit == UNIT_BYTES || axis->unit == UNIT_INDEX ? 2 : 10;
    int first = (int)floor(log(axis->low) / log(base) + ROUNDING);
    int last = MAX((int)ceil(log(axis->high) / log(base) - ROUNDING), first + 1);
    int stride = (last - first + (int)parts - 1) / (int)parts;

    if (!axis->tight || axis->low == axis->high) {
        axis->low = pow(base, first);
        axis->high = pow(base, last);
    }
    for (int power = first; power <= last; power++) {
        if (power % stride == 0)
            add_tick(axis, pow(base, power));
    }
}

void axis__settle(struct axis *axis, unsigned parts)
{
    if (!axis->high)
        axis__include(axis, 1);
    axis->tick_count = 0;
    if (!axis->log)
        settle_linear(axis, parts);
    else if (axis->unit == UNIT_NUMBER && !axis->tight && axis->high < SHORT_RANGE * axis->low)
        settle_short_log(axis);
    else
        settle_log(axis, parts);
}

double axis__percent(const struct axis *axis, double value)
{
    if (!(value > axis->low))
        return 0;
    if (value >= axis->high)
        return 100;
    if (axis->log)
        return 100 * log(value / axis->low) / log(axis->high / axis->low);
    return 100 * value / axis->high;
}

/* As "15k", on an axis that reaches `high`. */
static struct label abridged(double value, double high)
{
    static const char prefixes[] = "kMGTPE";
    int thousands = value >= 1e3 && high >= 1e4 ? (int)(log10(value) / 3 + ROUNDING) : 0;

    if (!thousands || thousands >= (int)sizeof(prefixes))
        return unit__text(UNIT_NUMBER, value);
    return label__of("%g%c", value / pow(1000, thousands), prefixes[thousands - 1]);
}

struct label axis__tick_text(const struct axis *axis, double value)
{
    if (!value)
        return label__of("0");
    if (is_in_hours(axis))
        return label__of("%s h", abridged(value / HOUR, axis->high / HOUR).text);
    if (axis->unit == UNIT_COUNT || axis->unit == UNIT_NUMBER)
        return abridged(value, axis->high);
    return unit__text(axis->unit, value);
}
