#include "web/quantity.h"

#include <math.h>
#include <stdbool.h>
#include <string.h>

/* Up to here a double holds every whole number. */
#define LARGEST_COUNT 9e15

static const struct {
    const char *mark, *class, *meaning;
} qualities[QUALITIES] = {
    [QUALITY_EXACT] = {"", "exact", NULL},
    [QUALITY_ESTIMATE] = {"~", "estimate", "An estimate"},
    [QUALITY_LOWER_BOUND] = {"≥", "at-least", "At least this much"},
    [QUALITY_UPPER_BOUND] = {"≤", "at-most", "At most this much"},
    [QUALITY_UNKNOWN] = {"?", "unknown", "Not known"},
};

struct quantity quantity__of(double value, enum unit unit, enum quality quality)
{
    if (!isfinite(value) || quality == QUALITY_UNKNOWN)
        return (struct quantity){.unit = unit, .quality = QUALITY_UNKNOWN};
    return (struct quantity){MAX(value, 0), unit, quality, 0};
}

double quantity__extent(struct quantity quantity)
{
    return quantity.quality == QUALITY_UNKNOWN ? 0 : quantity.value;
}

/* An upper bound and a part that may be larger leave no bound. */
static enum quality quality_of_sum(enum quality left, enum quality right, bool is_positive)
{
    enum quality other = left == QUALITY_UPPER_BOUND ? right : left;

    if (left != QUALITY_UPPER_BOUND && right != QUALITY_UPPER_BOUND)
        return quality__of_sum(left, right, is_positive);
    return other == QUALITY_LOWER_BOUND || other == QUALITY_UNKNOWN ? QUALITY_UNKNOWN
                                                                    : QUALITY_UPPER_BOUND;
}

void quantity__add(struct quantity *sum, struct quantity part)
{
    sum->value = quantity__extent(*sum) + quantity__extent(part);
    sum->error += part.error;
    sum->unit = part.unit;
    sum->quality = quality_of_sum(sum->quality, part.quality, sum->value != 0);
}

static struct label grouped(double value)
{
    char digits[24];
    int length = g_snprintf(digits, sizeof(digits), "%.0f", value);
    struct label label = {""};

    for (char *next = label.text, *digit = digits; *digit; length--) {
        *next++ = *digit++;
        if (length > 1 && length % 3 == 1)
            *next++ = ',';
    }
    return label;
}

static struct label significant(double value, bool trim)
{
    if (value >= LARGEST_COUNT || (value && value < 1e-4))
        return label__of("%.3g", value);
    if (!value || value >= 99.95)
        return grouped(value);

    struct label label = label__of("%.*f", 2 - (int)floor(log10(value * 1.0005)), value);
    char *last = label.text + strlen(label.text) - 1;

    while (trim && *last == '0')
        *last-- = '\0';
    if (*last == '.')
        *last = '\0';
    return label;
}

/* `names` ends with NULL, and each is `step` times the one before. The first has no fractions. */
static struct label scaled(double value, const char *const *names, double step, bool trim)
{
    size_t at = 0;

    for (; names[at + 1] && value >= step - 0.5; at++)
        value /= step;
    return label__of("%s %s", significant(value, trim || !at).text, names[at]);
}

static struct label share(double value, bool trim)
{
    if (trim)
        return label__of("%s%%", significant(100 * value, true).text);
    return label__of("%.1f%%", 100 * value);
}

static struct label format(enum unit unit, double value, bool trim)
{
    static const char *const times[] = {"ns", "µs", "ms", "s", NULL};
    static const char *const bytes[] = {"B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB", NULL};
    static const char *const flops[] = {"FLOP",  "kFLOP", "MFLOP", "GFLOP",
                                        "TFLOP", "PFLOP", "EFLOP", NULL};

    switch (unit) {
    case UNIT_COUNT:
        return value < LARGEST_COUNT ? grouped(value) : significant(value, trim);
    case UNIT_INDEX:
        return label__of("%.0f", value);
    case UNIT_SECONDS:
        return value ? scaled(value * 1e9, times, 1000, trim) : label__of("0 s");
    case UNIT_BYTES:
        return scaled(value, bytes, 1024, trim);
    case UNIT_SHARE:
        return share(value, trim);
    case UNIT_FLOPS:
        return scaled(value, flops, 1000, trim);
    default:
        return significant(value, trim);
    }
}

struct label unit__text(enum unit unit, double value)
{
    return format(unit, value, true);
}

struct label quantity__text(struct quantity quantity)
{
    bool unknown = quantity.quality == QUALITY_UNKNOWN;

    return label__of("%s%s", qualities[quantity.quality].mark,
                     unknown ? "" : format(quantity.unit, quantity.value, false).text);
}

void quantity__write(struct quantity quantity, GString *out)
{
    if (quantity.quality == QUALITY_EXACT) {
        markup__add(out, "%s", quantity__text(quantity).text);
        return;
    }
    markup__add(out, "<span class=\"%s\" title=\"%s", quality__class(quantity.quality),
                qualities[quantity.quality].meaning);
    if (quantity.quality == QUALITY_ESTIMATE && quantity.error)
        markup__add(out, ", ± %s", unit__text(quantity.unit, quantity.error).text);
    markup__add(out, "\">%s</span>", quantity__text(quantity).text);
}

const char *quality__mark(enum quality quality)
{
    return qualities[quality].mark;
}

const char *quality__class(enum quality quality)
{
    return qualities[quality].class;
}
