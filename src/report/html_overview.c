/* The first screen: where the time went, and how sure that is. */
#include "report/html_parts.h"

#include "profile/amount.h"
#include "profile/costs.h"
#include "report/caveats.h"
#include "report/labels.h"

#define TOP_ROUTINES 10
#define MOST_WARNINGS 5
#define LAST_SECOND 253402300799 /* of the year 9999 */

static struct label counted(uint64_t count, const char *one, const char *several)
{
    return label__of("%s %s", unit__text(UNIT_COUNT, (double)count).text,
                     count == 1 ? one : several);
}

static void write_head(const struct html *html, const char *subject)
{
    const struct profile *profile = html->summary->profile;
    g_autofree char *hosts = labels__of_hosts(profile);
    g_autofree char *targets = labels__of_targets(profile);
    int64_t started = LAST_SECOND;

    for (guint i = 0; i < profile->runs->len; i++)
        started = MIN(started, ((const struct run *)profile->runs->pdata[i])->started);
    markup__add(html->out, "<h1>%s</h1><p class=\"lead facts\">",
                label__of("%s", *subject ? subject : "Profile").text);
    if (*hosts)
        markup__add(html->out, "<span>On %s</span> ", label__of("%s", hosts).text);
    if (started > 0 && started < LAST_SECOND) {
        g_autoptr(GDateTime) time = g_date_time_new_from_unix_utc(started);
        g_autofree char *date = g_date_time_format(time, "%F %R UTC");

        markup__add(html->out, "<span>%s</span> ", date);
    }
    if (*targets)
        markup__add(html->out, "<span>Targets: %s</span>", label__of("%s", targets).text);
    g_string_append(html->out, "</p>");
}

static int most_self_time_first(gconstpointer left, gconstpointer right)
{
    return amount__larger_first((*(struct routine_summary *const *)left)->run_self.ns,
                                (*(struct routine_summary *const *)right)->run_self.ns);
}

static void write_strong(struct quantity quantity, GString *out)
{
    g_string_append(out, "<b>");
    quantity__write(quantity, out);
    g_string_append(out, "</b>");
}

static void write_answer(const struct html *html, const struct routine_summary *top)
{
    const struct summary *summary = html->summary;
    struct quantity inside = quantity__share(summary->inside, summary->run_ns);

    g_string_append(html->out, "<p class=\"answer\">");
    if (!summary->libraries->len) {
        g_string_append(html->out, "No call of a target was recorded.");
    } else if (inside.quality == QUALITY_UNKNOWN) {
        g_string_append(html->out, "The profiled libraries' share of the run is not known.");
    } else {
        write_strong(inside, html->out);
        g_string_append(html->out, " of the run was spent in the profiled libraries.");
        if (top && top->run_self.ns) {
            markup__add(html->out, " <b class=\"name\">%s</b> took the most%s: ",
                        label__of("%s", top->routine->name).text,
                        inside.quality == QUALITY_LOWER_BOUND ? " that was seen" : "");
            write_strong(quantity__share(top->run_self, summary->run_ns), html->out);
            g_string_append_c(html->out, '.');
        }
    }
    g_string_append(html->out, "</p>");
}

static void write_tiles(const struct html *html)
{
    const struct summary *summary = html->summary;
    const struct mpi_totals *mpi = html->mpi ? &html->mpi->totals : NULL;
    struct work work = work__of_profile(summary);
    struct quantity cost =
        quantity__of(costs__share(summary, summary->overhead_ns), UNIT_SHARE, QUALITY_ESTIMATE);
    struct figure overhead = {.ns = summary->overhead_ns, .quality = QUALITY_ESTIMATE};

    g_string_append(html->out, "<div class=\"tiles\">");
    document__tile(html->out, "Observed", quantity__span(summary->wall_ns),
                   label__of("%s, %s", counted(summary->processes, "process", "processes").text,
                             counted(summary->threads, "thread", "threads").text)
                       .text);
    document__tile(
        html->out, "In the libraries", quantity__time(summary->inside),
        label__of("of %s in calling threads", quantity__text(quantity__span(summary->run_ns)).text)
            .text);
    if (work.flops.quality != QUALITY_UNKNOWN && work.flops.value > 0)
        document__tile(
            html->out, "GFLOP/s overall", quantity__measure(work.gflops, UNIT_NUMBER),
            label__of("%s, nominal", quantity__text(quantity__measure(work.flops, UNIT_FLOPS)).text)
                .text);
    if (mpi)
        document__tile(
            html->out, "Communication", quantity__share(mpi->traffic.time, mpi->span_ns),
            label__of("in MPI, over %s", counted(mpi->wall_ns.ranks, "rank", "ranks").text).text);
    document__tile(
        html->out, "Cost of profiling", cost,
        label__of("%s in probes and samples", quantity__text(quantity__time(overhead)).text).text);
    g_string_append(html->out, "</div>");
}

static void add_bar(const struct html *html, GArray *bars, const char *name, unsigned colour,
                    struct figure time)
{
    struct bar bar = {label__of("%s", name), colour, quantity__share(time, html->summary->run_ns),
                      quantity__time(time)};

    g_array_append_val(bars, bar);
}

static void write_libraries(const struct html *html)
{
    const GPtrArray *libraries = html->summary->libraries;
    g_autoptr(GArray) bars = g_array_new(FALSE, FALSE, sizeof(struct bar));
    struct figure rest = {0};

    for (guint i = 0; i < libraries->len; i++) {
        const struct library_summary *row = libraries->pdata[i];

        if (i < COLOURS)
            add_bar(html, bars, html__library(html, row->path).text, i, row->time);
        else
            figure__add(&rest, row->time);
    }
    if (libraries->len > COLOURS)
        add_bar(html, bars, counted(libraries->len - COLOURS, "more", "more").text, COLOUR_OTHER,
                rest);
    add_bar(html, bars, "outside these", COLOUR_REST, html->summary->outside);
    g_string_append(html->out, "<div class=\"card\"><h3>Where the time went</h3>");
    bars__divided(bars, html->out);
    g_string_append(html->out, "</div>");
}

static void write_top_routines(const struct html *html, const GPtrArray *routines)
{
    g_autoptr(GArray) bars = g_array_new(FALSE, FALSE, sizeof(struct bar));
    guint shown = routines->len > TOP_ROUTINES ? TOP_ROUTINES - 1 : routines->len;
    struct figure rest = {0};

    for (guint i = 0; i < routines->len; i++) {
        const struct routine_summary *row = routines->pdata[i];

        if (i < shown)
            add_bar(html, bars, row->routine->name, html__routine_colour(html, row->routine),
                    row->run_self);
        else
            figure__add(&rest, row->run_self);
    }
    if (shown < routines->len)
        add_bar(html, bars, counted(routines->len - shown, "more", "more").text, COLOUR_OTHER,
                rest);
    g_string_append(html->out,
                    "<div class=\"card\"><h3>Top routines <small>by self time</small></h3>");
    bars__list(bars, html->out);
    g_string_append(html->out, "</div>");
}

static void write_verdict(const struct html *html, bool all_exact)
{
    const struct summary *summary = html->summary;
    struct figure inside = summary->inside;
    const char *class = quality__class(quantity__time(inside).quality);

    if (inside.quality == QUALITY_EXACT) {
        markup__add(html->out, "<p><b class=\"verdict good\">%s</b> %s</p>",
                    all_exact ? "Exact." : "Exact in sum.",
                    all_exact ? "Every call was counted and timed."
                              : "Some routines' own figures are less sure, and are marked.");
    } else if (inside.quality == QUALITY_ESTIMATE) {
        markup__add(html->out,
                    "<p><b class=\"verdict %s\">An estimate.</b> The time in the libraries is "
                    "good to about ±&#160;%s. %s</p>",
                    class, unit__text(UNIT_SECONDS, quantity__time(inside).error).text,
                    inside.sampled ? "Part of it is from samples."
                                   : "The probes' own time had to be taken out.");
    } else {
        markup__add(html->out,
                    "<p><b class=\"verdict %s\">%s</b> Some calls were missed or did not end, so "
                    "the true time in the libraries can be longer.</p>",
                    class, inside.quality == QUALITY_UNKNOWN ? "Not known." : "A lower bound.");
    }
}

static void write_census(const uint64_t *counts, uint64_t routines, uint64_t incomplete,
                         GString *out)
{
    static const char *const phrases[QUALITIES] = {"exact", "estimated", "a lower bound",
                                                   "an upper bound", "not known"};
    const char *separator = " ";

    g_string_append(out, "<p>Time is");
    for (enum quality quality = 0; quality < QUALITIES; quality++) {
        if (!counts[quality])
            continue;
        markup__add(out, "%s<span class=\"%s\">%s for %s</span>", separator,
                    quality__class(quality), phrases[quality],
                    unit__text(UNIT_COUNT, (double)counts[quality]).text);
        separator = ", ";
    }
    markup__add(out, " of %s. ", counted(routines, "routine", "routines").text);
    if (incomplete)
        markup__add(out, "For %s, the count of calls is a lower bound.</p>",
                    unit__text(UNIT_COUNT, (double)incomplete).text);
    else
        g_string_append(out, "Every count of calls is exact.</p>");
}

static void write_remedy(const struct html *html)
{
    for (guint i = 0; i < html->caveats->len; i++) {
        const struct caveat *caveat = html->caveats->pdata[i];

        if (g_str_equal(caveat->label, "Exact"))
            markup__add(html->out, "<p>%s</p>", caveat->text);
    }
}

static void write_sureness(const struct html *html)
{
    const struct summary *summary = html->summary;
    uint64_t counts[QUALITIES] = {0}, incomplete = 0, routines = summary->routines->len;

    for (guint i = 0; i < routines; i++) {
        const struct routine_summary *row = summary->routines->pdata[i];

        counts[quantity__time(row->total).quality]++;
        incomplete += !row->complete;
    }

    bool all_exact = counts[QUALITY_EXACT] == routines && !incomplete && !summary->lost_calls;
    g_string_append(html->out, "<div class=\"card sure\"><h3>How sure that is</h3>");
    if (summary->libraries->len || summary->inside.quality != QUALITY_EXACT)
        write_verdict(html, all_exact);
    if (routines && !all_exact)
        write_census(counts, routines, incomplete, html->out);
    write_remedy(html);
    g_string_append(html->out, "<p><a href=\"#caveats\">Gaps and cost in full</a></p>");
    document__key(html->out);
    g_string_append(html->out, "</div>");
}

static void write_warnings(const struct html *html)
{
    g_autoptr(GPtrArray) launches = mpi_launches__find(html->summary->profile);
    g_autoptr(GPtrArray) warnings = mpi_launches__warnings(launches, html->summary->profile);

    for (guint i = 0; i < MIN(warnings->len, MOST_WARNINGS); i++) {
        g_autofree char *text = markup__sentence(warnings->pdata[i]);

        markup__add(html->out, "<p class=\"warning\"><b>Warning.</b> %s</p>", text);
    }
    html__note_rest(html, MOST_WARNINGS, warnings->len, "warnings");
}

void html_overview__write(const struct html *html, const char *subject)
{
    g_autoptr(GPtrArray) routines = g_ptr_array_new();

    g_ptr_array_extend(routines, html->summary->routines, NULL, NULL);
    g_ptr_array_sort(routines, most_self_time_first);
    document__section(html->document, "overview", "Overview", NULL, NULL);
    write_head(html, subject);
    write_warnings(html);
    write_answer(html, routines->len ? routines->pdata[0] : NULL);
    write_tiles(html);
    if (html->summary->libraries->len)
        write_libraries(html);
    markup__add(html->out, "<div class=\"%s\">", routines->len ? "split" : "halves");
    if (routines->len)
        write_top_routines(html, routines);
    write_sureness(html);
    g_string_append(html->out, "</div>");
}
