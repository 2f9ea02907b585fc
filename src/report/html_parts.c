#include "report/html_parts.h"

#include "base/clock.h"

struct quantity html__time(struct figure figure)
{
    /* "Less than nothing" is only as good as the measurement that it came from. */
    bool is_nothing = figure.quality == QUALITY_UPPER_BOUND && !figure.ns;
    struct quantity time = quantity__of((double)figure.ns / SECOND, UNIT_SECONDS,
                                        is_nothing ? QUALITY_ESTIMATE : figure.quality);

    time.error = (double)figure.error_ns / SECOND;
    return time;
}

struct quantity html__share(struct figure figure, uint64_t whole_ns)
{
    struct quantity share =
        quantity__of(figure__share(figure, whole_ns), UNIT_SHARE, figure.quality);

    share.error = whole_ns ? (double)figure.error_ns / (double)whole_ns : 0;
    return share;
}

struct quantity html__span(uint64_t ns)
{
    return html__time((struct figure){.ns = ns, .quality = ns ? QUALITY_EXACT : QUALITY_UNKNOWN});
}

struct quantity html__count(uint64_t count, bool complete)
{
    /* "At least nothing" says nothing. */
    enum quality partial = count ? QUALITY_LOWER_BOUND : QUALITY_UNKNOWN;

    return quantity__of((double)count, UNIT_COUNT, complete ? QUALITY_EXACT : partial);
}

struct quantity html__measure(struct measure measure, enum unit unit)
{
    return quantity__of(measure.value, unit, measure.quality);
}

struct quantity html__traffic(struct mpi_count count, enum unit unit)
{
    return quantity__of((double)count.value, unit, count.quality);
}

unsigned html__colour(const struct html *html, const char *path)
{
    guint place = GPOINTER_TO_UINT(g_hash_table_lookup(html->places, path));

    return place && place <= COLOURS ? place - 1 : COLOUR_OTHER;
}

struct label html__library(const struct html *html, const char *path)
{
    g_autofree char *name = g_path_get_basename(path);

    return label__of("%s", g_hash_table_contains(html->clashes, name) ? path : name);
}

unsigned html__routine_colour(const struct html *html, const struct routine *routine)
{
    return html__colour(html, html->summary->profile->libraries->pdata[routine->library]);
}

void html__routine_cell(const struct html *html, struct sheet *sheet, const struct routine *routine,
                        unsigned depth)
{
    const char *path = html->summary->profile->libraries->pdata[routine->library];

    sheet__name(sheet, routine->name, html__colour(html, path), depth,
                html__library(html, path).text);
}

void html__note_rest(const struct html *html, guint shown, guint all, const char *what)
{
    if (shown < all)
        document__note(html->out, "The page holds %s of %s %s; --format json has the rest.",
                       unit__text(UNIT_COUNT, shown).text, unit__text(UNIT_COUNT, all).text, what);
}
