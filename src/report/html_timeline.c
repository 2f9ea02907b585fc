/* Time by library over the run. */
#include "report/html_parts.h"

#include "base/clock.h"
#include "profile/timeline.h"

#define MOST_STEPS 160

static void add_row(const struct html *html, const struct timeline *timeline,
                    const struct timeline_row *row, struct quantity *steps)
{
    bool is_partial = gaps__of_library(html->summary->gaps, row->library) == COVERAGE_BLIND;

    for (unsigned i = 0; i < timeline->steps; i++) {
        enum quality quality = row->estimated[i] ? QUALITY_ESTIMATE : QUALITY_EXACT;

        quantity__add(&steps[i],
                      quantity__of((double)row->ns[i] / (double)timeline->step_ns, UNIT_NUMBER,
                                   is_partial ? QUALITY_LOWER_BOUND : quality));
    }
}

/* One series for all the libraries of a colour. */
static void add_series(const struct html *html, const struct timeline *timeline, unsigned colour,
                       struct chart *chart)
{
    struct quantity steps[MOST_STEPS] = {0};
    double step_s = (double)timeline->step_ns / SECOND;
    const char *path = NULL;

    for (guint i = 0; i < timeline->rows->len; i++) {
        const struct timeline_row *row = timeline->rows->pdata[i];
        const char *library = html->summary->profile->libraries->pdata[row->library];

        if (html__colour(html, library) == colour) {
            add_row(html, timeline, row, steps);
            path = library;
        }
    }
    if (!path)
        return;
    chart__series(chart, colour == COLOUR_OTHER ? "others" : html__library(html, path).text,
                  colour);
    for (unsigned i = 0; i < timeline->steps; i++)
        chart__add(chart,
                   &(struct datum){.x = i * step_s, .x_end = (i + 1) * step_s, .y = steps[i]});
}

void html_timeline__write(const struct html *html)
{
    struct timeline *timeline = timeline__new(html->summary->profile, MOST_STEPS);

    if (timeline->steps > 1) {
        struct axis x = {.title = "time from the start", .unit = UNIT_SECONDS, .tight = true};
        struct chart *chart = chart__new(CHART_AREAS, x, (struct axis){.title = "threads"});
        struct label step = quantity__text(quantity__span(timeline->step_ns));

        document__section(html->document, "time", "Over time", "Over the run",
                          "How many threads were in each library's own code, on average.");
        for (unsigned colour = 0; colour <= COLOUR_OTHER; colour++)
            add_series(html, timeline, colour, chart);
        chart__finish(chart, "Time by library", label__of("in steps of %s", step.text).text,
                      html->out);
    }
    timeline__free(timeline);
}
