#include "report/html_parts.h"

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

unsigned html__mpi_colour(const struct html *html)
{
    for (guint i = 0; i < html->summary->routines->len; i++) {
        const struct routine_summary *row = html->summary->routines->pdata[i];

        if (routine__is_mpi(row->routine))
            return html__routine_colour(html, row->routine);
    }
    return COLOUR_OTHER;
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
