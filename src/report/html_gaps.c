/* What was shed or lost, and what profiling cost. */
#include "report/html_parts.h"

#include "report/caveats.h"

#define MOST_GAPS 300

static void add_subject(const struct html *html, struct sheet *sheet, const struct gap *gap)
{
    const struct profile *profile = html->summary->profile;

    if (gap->routine != PROFILE_NONE) {
        html__routine_cell(html, sheet, profile->routines->pdata[gap->routine], 0);
    } else if (gap->library != PROFILE_NONE) {
        const char *path = profile->libraries->pdata[gap->library];

        sheet__name(sheet, html__library(html, path).text, html__colour(html, path), 0, path);
    } else {
        sheet__name(sheet, "all routines", COLOUR_OTHER, 0, NULL);
    }
}

static void write_gaps(const struct html *html, const GPtrArray *groups)
{
    static const struct column columns[] = {
        {.title = "Not counted", .kind = COLUMN_NAME},
        {.title = "Reason", .kind = COLUMN_TEXT},
        {.title = "From", .meaning = "The earliest in any process, from the start of the capture"},
        {.title = "For", .meaning = "The longest in any process"},
        {.title = "Processes"},
        {.title = "Its time meanwhile", .kind = COLUMN_TEXT},
        {0},
    };
    struct sheet sheet = {.out = html->out, .columns = columns};
    guint shown = MIN(groups->len, MOST_GAPS);

    g_string_append(html->out, "<h3>When calls went uncounted</h3>");
    sheet__begin(&sheet);
    for (guint i = 0; i < shown; i++) {
        const struct gap_group *group = groups->pdata[i];
        struct label reason = label__of("%s", gap_reason__name(group->gap.reason));

        add_subject(html, &sheet, &group->gap);
        sheet__text(&sheet, g_strdelimit(reason.text, "_", ' '));
        sheet__quantity(&sheet, quantity__time((struct figure){.ns = group->gap.from_ns}));
        sheet__quantity(&sheet, quantity__span(group->gap.length_ns));
        sheet__quantity(&sheet, quantity__count(group->processes, true));
        sheet__text(&sheet, group->gap.sampled ? "from samples" : "missing");
    }
    sheet__end(&sheet);
    html__note_rest(html, shown, groups->len, "gaps");
}

void html_gaps__write(const struct html *html)
{
    const GPtrArray *groups = gaps__groups(html->summary->gaps);

    document__section(html->document, "caveats", "Gaps and cost", "Gaps and cost",
                      "What was shed or lost, and what profiling cost.");
    g_string_append(html->out, "<dl class=\"card\">");
    for (guint i = 0; i < html->caveats->len; i++) {
        const struct caveat *caveat = html->caveats->pdata[i];
        g_autofree char *text = markup__sentence(caveat->text);

        markup__add(html->out, "<dt>%s</dt><dd>%s</dd>", caveat->label, text);
    }
    g_string_append(html->out, "</dl>");
    if (groups->len)
        write_gaps(html, groups);
}
