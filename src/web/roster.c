#include "web/roster.h"

struct group {
    guint members;
    struct label name; /* of the member with the greatest sum */
    struct quantity peak, sums[ROSTER_LAYERS];
};

struct roster {
    guint size, block, layers;
    const char *noun;
    enum unit unit;
    struct label names[ROSTER_LAYERS];
    unsigned colours[ROSTER_LAYERS];
    struct group groups[ROSTER_COLUMNS];
};

struct roster *roster__new(guint size, const char *noun, enum unit unit)
{
    struct roster *roster = g_new0(struct roster, 1);

    roster->size = size;
    roster->noun = noun;
    roster->unit = unit;
    for (roster->block = 1; (size - 1) / roster->block >= ROSTER_COLUMNS;)
        roster->block *= 2;
    return roster;
}

void roster__layer(struct roster *roster, const char *name, unsigned colour)
{
    g_assert(roster->layers < ROSTER_LAYERS);
    roster->names[roster->layers] = label__of("%s", name ?: "");
    roster->colours[roster->layers++] = colour;
}

void roster__add(struct roster *roster, guint position, const char *name,
                 const struct quantity *values)
{
    struct quantity sum = {0};

    if (position >= roster->size)
        return;

    struct group *group = &roster->groups[position / roster->block];
    for (guint i = 0; i < roster->layers; i++) {
        quantity__add(&group->sums[i], values[i]);
        quantity__add(&sum, values[i]);
    }
    if (!group->members++ || sum.value > group->peak.value) {
        group->peak = sum;
        group->name = label__of("%s", name);
    }
}

static struct datum column_of(const struct roster *roster, guint index, guint layer)
{
    const struct group *group = &roster->groups[index];
    double first = (double)index * roster->block;
    struct datum datum = {.x = first, .x_end = MIN(first + roster->block, roster->size)};

    /* With no members the mean is not finite, and so unknown. */
    datum.y = quantity__of(group->sums[layer].value / group->members, roster->unit,
                           group->sums[layer].quality);
    if (!group->members) {
        datum.tip = label__of("%s %.0f", roster->noun, first);
    } else if (group->members == 1) {
        datum.tip = group->name;
    } else {
        datum.peak = layer + 1 == roster->layers ? group->peak.value : 0;
        datum.tip = label__of("mean of %u (the most in all is %s, in %s)", group->members,
                              quantity__text(group->peak).text, group->name.text);
    }
    return datum;
}

void roster__finish(struct roster *roster, const char *title, GString *out)
{
    struct axis x = {.title = roster->noun, .unit = UNIT_INDEX, .tight = true};
    struct chart *chart = chart__new(CHART_COLUMNS, x, (struct axis){.unit = roster->unit});
    guint most = 0;

    for (guint layer = 0; layer < roster->layers; layer++) {
        chart__series(chart, roster->names[layer].text, roster->colours[layer]);
        for (guint i = 0; i <= (roster->size - 1) / roster->block; i++) {
            struct datum datum = column_of(roster, i, layer);

            chart__add(chart, &datum);
            most = MAX(most, roster->groups[i].members);
        }
    }
    chart__finish(chart, title,
                  most > 1 ? label__of("means of %u, with a shadow up to the greatest", most).text
                           : NULL,
                  out);
    g_free(roster);
}
