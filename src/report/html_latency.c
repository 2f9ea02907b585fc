/* How long the calls of each routine took. */
#include "report/html_parts.h"

#include "base/clock.h"
#include "base/plural.h"

#include <math.h>

#define MOST_HISTOGRAMS 12

static double bucket_end(int bucket)
{
    return ldexp(1.0 / SECOND, HISTOGRAM_SHIFT + bucket);
}

static struct label name_bucket(int bucket)
{
    struct label from = unit__text(UNIT_SECONDS, bucket_end(bucket - 1));
    struct label to = unit__text(UNIT_SECONDS, bucket_end(bucket));

    if (!bucket)
        return label__of("under %s", to.text);
    if (bucket == HISTOGRAM_BUCKETS - 1)
        return label__of("%s or longer", from.text);
    return label__of("%s to %s", from.text, to.text);
}

static void write_histogram(const struct html *html, const struct routine_summary *row,
                            struct axis lengths)
{
    const struct tally *tally = &row->tally;
    bool all_timed = row->complete && tally->timed_calls >= tally->calls;
    struct chart *chart =
        chart__new(CHART_COLUMNS, lengths, (struct axis){.title = "calls", .unit = UNIT_COUNT});
    struct label calls = quantity__text(quantity__count(tally->calls, row->complete));
    struct label timed = unit__text(UNIT_COUNT, (double)tally->timed_calls);

    chart__series(chart, NULL, html__routine_colour(html, row->routine));
    for (int i = 0; i < HISTOGRAM_BUCKETS; i++) {
        if (tally->histogram[i])
            chart__add(chart, &(struct datum){.x = bucket_end(i - 1),
                                              .x_end = bucket_end(i),
                                              .y = quantity__count(tally->histogram[i], all_timed),
                                              .tip = name_bucket(i)});
    }
    chart__finish(chart, row->routine->name,
                  all_timed ? label__of("%s call%s", calls.text, plural(tally->calls, "s")).text
                            : label__of("%s timed, of %s calls", timed.text, calls.text).text,
                  html->out);
}

/* Widens the axis for the routine's calls. Returns whether it has any. */
static bool include_calls(struct axis *lengths, const struct tally *tally)
{
    bool any = false;

    for (int i = 0; i < HISTOGRAM_BUCKETS; i++) {
        if (!tally->histogram[i])
            continue;
        axis__include(lengths, bucket_end(i - 1));
        axis__include(lengths, bucket_end(i));
        any = true;
    }
    return any;
}

void html_latency__write(const struct html *html)
{
    const GPtrArray *routines = html->summary->routines;
    struct axis lengths = {.title = "length of a call", .unit = UNIT_SECONDS, .log = true};
    g_autoptr(GPtrArray) shown = g_ptr_array_new();

    for (guint i = 0; i < routines->len && shown->len < MOST_HISTOGRAMS; i++) {
        if (include_calls(&lengths, &((struct routine_summary *)routines->pdata[i])->tally))
            g_ptr_array_add(shown, routines->pdata[i]);
    }
    if (!shown->len)
        return;
    document__section(html->document, "latency", "Latency", "How long the calls took",
                      "The timed calls of the routines that took the most time, all on one scale.");
    g_string_append(html->out, "<div class=\"thirds\">");
    for (guint i = 0; i < shown->len; i++)
        write_histogram(html, shown->pdata[i], lengths);
    g_string_append(html->out, "</div>");
}
