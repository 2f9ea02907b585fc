/* What MPI moved: the sizes of messages, and who sent them to whom. */
#include "report/html_parts.h"

#include "profile/mpi_pairs.h"
#include "web/heatmap.h"

#define MOST_CURVES 6
#define CORNER_RANKS 64
#define MOST_PAIRS 10
#define ZERO_BYTES_AT 0.5 /* on a logarithmic axis, empty messages go left of one byte */

enum aspect {
    ASPECT_BYTES,
    ASPECT_CALLS,
    ASPECT_TIME,
    ASPECTS,
};

static const enum unit units[ASPECTS] = {UNIT_BYTES, UNIT_COUNT, UNIT_SECONDS};

static struct quantity aspect_of(const struct mpi_traffic *traffic, enum aspect aspect)
{
    if (aspect == ASPECT_TIME)
        return quantity__time(traffic->time);
    return quantity__traffic(aspect == ASPECT_BYTES ? traffic->bytes : traffic->calls,
                             units[aspect]);
}

static struct datum octave_of(const GArray *octaves, guint index, enum aspect aspect)
{
    const struct mpi_size_summary *size = &g_array_index(octaves, struct mpi_size_summary, index);
    double from = size->bytes ? (double)size->bytes : ZERO_BYTES_AT;
    struct datum datum = {.x = from, .x_end = 2 * from, .y = aspect_of(&size->traffic, aspect)};

    datum.tip = size->bytes ? label__of("%s to under %s", unit__text(UNIT_BYTES, from).text,
                                        unit__text(UNIT_BYTES, 2 * from).text)
                            : label__of("empty");
    return datum;
}

static const struct axis size_axis = {.title = "bytes in a call", .unit = UNIT_BYTES, .log = true};

static void write_distribution(const struct html *html, const GArray *octaves, enum aspect aspect)
{
    static const char *const titles[ASPECTS] = {"Data, by size", "Calls, by size", "Time, by size"};
    struct chart *chart =
        chart__new(CHART_COLUMNS, size_axis, (struct axis){.unit = units[aspect]});

    chart__series(chart, NULL, html__mpi_colour(html));
    for (guint i = 0; i < octaves->len; i++) {
        struct datum datum = octave_of(octaves, i, aspect);

        if (datum.x < 1 && aspect == ASPECT_BYTES)
            datum.y = quantity__of(0, UNIT_BYTES, QUALITY_EXACT);
        chart__add(chart, &datum);
    }
    chart__finish(chart, titles[aspect], NULL, html->out);
}

static void add_share_below(struct chart *chart, double bytes, double part, struct quantity all)
{
    /* Parts of a sum that is not exact may be off either way. */
    enum quality quality = MIN(all.quality, QUALITY_ESTIMATE);

    chart__add(chart,
               &(struct datum){.x = bytes,
                               .y = quantity__of(part / all.value, UNIT_SHARE, quality),
                               .tip = label__of("under %s", unit__text(UNIT_BYTES, bytes).text)});
}

static void add_curve(struct chart *chart, const GArray *octaves, enum aspect aspect)
{
    struct quantity all = {0};
    double so_far = 0;

    for (guint i = 0; i < octaves->len; i++)
        quantity__add(&all, octave_of(octaves, i, aspect).y);
    for (guint i = 0; i < octaves->len; i++) {
        struct datum datum = octave_of(octaves, i, aspect);

        if (!i || octave_of(octaves, i - 1, aspect).x_end < datum.x)
            add_share_below(chart, datum.x, so_far, all);
        so_far += quantity__extent(datum.y);
        add_share_below(chart, datum.x_end, so_far, all);
    }
}

static void write_curves(const GPtrArray *calls, enum aspect aspect, const char *title,
                         GString *out)
{
    struct chart *chart =
        chart__new(CHART_LINES, size_axis, (struct axis){.unit = UNIT_SHARE, .high = 1});

    for (guint i = 0, shown = 0, taken = 0; i < calls->len && shown < MOST_CURVES; i++) {
        const struct mpi_call_summary *call = calls->pdata[i];
        g_autoptr(GArray) octaves = mpi_sizes__by_octave(call->sizes);

        if (!octaves->len)
            continue;

        /* The longest calls keep the colours that they have above. */
        unsigned colour = i < COLOURS ? i : (unsigned)g_bit_nth_lsf(~taken, -1);
        taken |= 1U << colour;
        shown++;
        chart__series(chart, call->name, colour);
        add_curve(chart, octaves, aspect);
    }
    chart__finish(chart, title, "cumulative, for the longest calls", out);
}

static void note_traffic(const struct mpi_traffic *traffic, const char *what, GString *out)
{
    if (traffic->calls.value)
        document__note(out, "Not shown: %s %s, which took %s.",
                       quantity__text(aspect_of(traffic, ASPECT_CALLS)).text, what,
                       quantity__text(aspect_of(traffic, ASPECT_TIME)).text);
}

void html_traffic__write_sizes(const struct html *html)
{
    const struct mpi_summary *mpi = html->mpi;
    g_autoptr(GArray) octaves = mpi_sizes__by_octave(mpi->sizes);

    if (!octaves->len && !mpi->unsized.calls.value && !mpi->overflow.calls.value)
        return;
    g_string_append(html->out, "<h3>Message sizes</h3>");
    if (octaves->len) {
        g_string_append(html->out, "<div class=\"thirds\">");
        for (enum aspect aspect = 0; aspect < ASPECTS; aspect++)
            write_distribution(html, octaves, aspect);
        g_string_append(html->out, "</div><div class=\"halves\">");
        write_curves(mpi->totals.by_call, ASPECT_CALLS, "Calls up to a size", html->out);
        write_curves(mpi->totals.by_call, ASPECT_TIME, "Time up to a size", html->out);
        g_string_append(html->out, "</div>");
    }
    note_traffic(&mpi->unsized, "calls of unknown size", html->out);
    note_traffic(&mpi->overflow, "calls in the overflow entry of a full table", html->out);
}

/* An empty cell means "nothing" only if its sender is in the profile, and no send was missed. */
static void doubt_rows(const struct mpi_summary *mpi, struct heatmap *map)
{
    int64_t next = 0;

    if (!mpi->pairs_complete)
        heatmap__doubt(map, 0, mpi->size);
    for (guint i = 0; i < mpi->ranks->len; i++) {
        const struct mpi_rank_summary *rank =
            &g_array_index(mpi->ranks, struct mpi_rank_summary, i);
        const struct mpi_rank_summary *after = i + 1 < mpi->ranks->len ? rank + 1 : NULL;

        if (rank->process->rank > next)
            heatmap__doubt(map, next, rank->process->rank);
        next = MAX(next, rank->process->rank + 1LL);
        if (after && after->launch == rank->launch)
            continue;
        heatmap__doubt(map, next, ((struct mpi_launch *)mpi->launches->pdata[rank->launch])->size);
        next = 0;
    }
}

static void write_matrices(const struct mpi_summary *mpi, guint ranks, GString *out)
{
    static const char *const titles[ASPECTS] = {"Volume", "Messages", "Time in sends"};

    g_string_append(out, "<div class=\"thirds\">");
    for (enum aspect aspect = 0; aspect < ASPECTS; aspect++) {
        struct heatmap *map = heatmap__new(ranks, units[aspect]);

        for (guint i = 0; i < mpi->pairs->len; i++) {
            const struct mpi_pair_summary *pair =
                &g_array_index(mpi->pairs, struct mpi_pair_summary, i);

            heatmap__add(map, pair->from, pair->to, aspect_of(&pair->traffic, aspect));
        }
        doubt_rows(mpi, map);
        heatmap__finish(map, titles[aspect], "from rank", "to rank", out);
    }
    g_string_append(out, "</div>");
}

static void write_busiest(const struct html *html)
{
    static const struct column columns[] = {
        {.title = "From"},          {.title = "To"},
        {.title = "Volume"},        {.title = "Messages"},
        {.title = "Time in sends"}, {0},
    };
    g_autoptr(GPtrArray) pairs = mpi_pairs__busiest(html->mpi->pairs, MOST_PAIRS);
    struct sheet sheet = {.out = html->out, .columns = columns};

    g_string_append(html->out, "<h3>The heaviest pairs</h3>");
    sheet__begin(&sheet);
    for (guint i = 0; i < pairs->len; i++) {
        const struct mpi_pair_summary *pair = pairs->pdata[i];

        sheet__quantity(&sheet, quantity__of(pair->from, UNIT_INDEX, QUALITY_EXACT));
        sheet__quantity(&sheet, quantity__of(pair->to, UNIT_INDEX, QUALITY_EXACT));
        for (enum aspect aspect = 0; aspect < ASPECTS; aspect++)
            sheet__quantity(&sheet, aspect_of(&pair->traffic, aspect));
    }
    sheet__end(&sheet);
    html__note_rest(html, pairs->len, html->mpi->pairs->len, "pairs");
}

void html_traffic__write_pairs(const struct html *html)
{
    const struct mpi_summary *mpi = html->mpi;

    if (!mpi->pairs->len && !mpi->unpaired.calls.value)
        return;
    g_string_append(html->out, "<h3>Who sent to whom</h3>");
    if (mpi->pairs->len)
        write_matrices(mpi, mpi->size, html->out);
    note_traffic(&mpi->unpaired, "messages whose sender or receiver is not known", html->out);
    if (mpi->pairs->len && mpi->size > HEATMAP_CELLS) {
        markup__add(html->out, "<h3>The first %d ranks, one by one</h3>", CORNER_RANKS);
        write_matrices(mpi, CORNER_RANKS, html->out);
    }
    if (mpi->pairs->len)
        write_busiest(html);
}
