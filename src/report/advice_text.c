#include "report/advice_formats.h"

#include "base/plural.h"
#include "report/labels.h"

#include <math.h>

#define MOST_RANK_RUNS 8
#define MOST_SITES 5

char *advice_text__ranks(const struct finding *finding)
{
    const int *ranks = (const int *)finding->ranks->data;
    guint count = finding->ranks->len, at = 0;
    GString *text = g_string_new(NULL);

    for (int runs = 0; at < count && runs < MOST_RANK_RUNS; runs++, at++) {
        guint first = at;

        while (at + 1 < count && ranks[at + 1] - 1 == ranks[at])
            at++;
        g_string_append_printf(text, "%s%d", runs ? ", " : "", ranks[first]);
        if (at > first)
            g_string_append_printf(text, "-%d", ranks[at]);
    }
    if (at < count)
        g_string_append_printf(text, " and %s more", cell__count(count - at).text);
    return g_string_free(text, FALSE);
}

char *advice_text__site(const struct finding_site *site)
{
    return g_strdup_printf("%s at %s%s%s", site->routine, site->where, site->function ? " in " : "",
                           site->function ?: "");
}

const char *advice_text__basis(struct figure lost)
{
    if (lost.quality == QUALITY_LOWER_BOUND)
        return "measured in part";
    return lost.quality == QUALITY_EXACT ? "measured" : "estimate";
}

bool advice_text__top_needs_notes(const struct advice *advice)
{
    for (guint i = 0; i < MIN(advice->findings->len, TOP_FINDINGS); i++)
        if (((const struct finding *)advice->findings->pdata[i])->lost.quality ==
            QUALITY_LOWER_BOUND)
            return true;
    return false;
}

static void write_notes(const struct advice *advice, struct page *page)
{
    for (guint i = 0; i < advice->notes->len; i++)
        page__say(page, "Note     ", "%s", (char *)advice->notes->pdata[i]);
}

static void write_heading(const struct advice *advice, guint place, struct page *page)
{
    const struct finding *finding = advice->findings->pdata[place];
    g_autofree char *lead = g_strdup_printf("%u. ", place + 1);
    g_autoptr(GString) loss = g_string_new("time lost not known");

    if (finding->lost.quality != QUALITY_UNKNOWN)
        g_string_printf(loss, "%s lost (%s)", page__figure(page, finding->lost).text,
                        advice_text__basis(finding->lost));
    if (!isnan(figure__share(finding->lost, advice->run_ns)))
        g_string_append_printf(loss, ", %s of the run",
                               page__share(page, finding->lost, advice->run_ns).text);
    fputc('\n', page->out);
    page__say(page, lead, "%s [%s]: %s", finding->title, finding->rule, loss->str);
}

static void write_finding(const struct advice *advice, guint place, struct page *page, bool in_full)
{
    const struct finding *finding = advice->findings->pdata[place];
    g_autofree char *ranks = advice_text__ranks(finding);

    write_heading(advice, place, page);
    if (in_full)
        page__say(page, "   What    ", "%s", finding->description);
    page__say(page, "   Seen    ", "%s", finding->evidence);
    if (*ranks)
        page__say(page, "   Ranks   ", "%s", ranks);
    for (guint i = 0; i < MIN(finding->sites->len, in_full ? MOST_SITES : 1); i++) {
        g_autofree char *site =
            advice_text__site(&g_array_index(finding->sites, struct finding_site, i));

        page__say(page, i ? "           " : "   Where   ", "%s", site);
    }
    page__say(page, "   Change  ", "%s", finding->advice);
}

void advice_text__write(const struct summary *summary, const struct advice *advice, int width,
                        FILE *out)
{
    struct page page = page__on(out, width);
    g_autofree char *subject = labels__of_subjects(summary->profile);
    guint count = advice->findings->len;

    page__say(&page, "Advice   ", "%s", subject);
    if (!summary->routines->len)
        page__say(&page, "Found    ", "Nothing: no call of a target was recorded.");
    else
        page__say(&page, "Found    ", "%s finding%s in a run of %s, summed over threads and ranks.",
                  count ? cell__count(count).text : "No", plural(count, "s"),
                  cell__time(advice->run_ns).text);
    for (guint i = 0; i < count; i++)
        write_finding(advice, i, &page, true);
    if (count && (advice->notes->len || advice->trivial))
        fputc('\n', out);
    if (advice->trivial)
        page__say(&page, "Left out ", "%u too small to matter; --all lists %s.", advice->trivial,
                  advice->trivial == 1 ? "it" : "them");
    write_notes(advice, &page);
}

void advice_text__write_top(const struct summary *summary, const struct rulebook *rules,
                            struct page *page)
{
    struct advice *advice = advice__new(summary, rules);
    guint count = advice->findings->len;

    if (count || advice->failures->len)
        fputc('\n', page->out);
    for (guint i = 0; i < advice->failures->len; i++)
        page__say(page, "Broken   ", "%s", (char *)advice->failures->pdata[i]);
    if (count > TOP_FINDINGS)
        page__say(page, "Advice   ",
                  "The worst %d of %u findings; `peak-bpf advise` lists all of a saved profile's.",
                  TOP_FINDINGS, count);
    else if (count)
        page__say(page, "Advice   ", "`peak-bpf advise` says more of a saved profile's findings.");
    for (guint i = 0; i < MIN(count, TOP_FINDINGS); i++)
        write_finding(advice, i, page, false);
    if (advice_text__top_needs_notes(advice)) {
        fputc('\n', page->out);
        write_notes(advice, page);
    }
    advice__free(advice);
}
