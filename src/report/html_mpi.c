/* MPI's section: the totals, the ranks, the calls and the regions. */
#include "report/html_parts.h"

#include "base/clock.h"
#include "base/plural.h"
#include "profile/mpi_rank.h"
#include "web/roster.h"

#define MOST_CALLS 300
#define MOST_REGIONS 50
#define MOST_LAUNCHES 50
#define MOST_NOTES 20
#define CALLS_IN_REGION 3

static unsigned colour_of_call(guint place)
{
    return place < COLOURS ? place : COLOUR_OTHER;
}

static struct label name_rank(int rank)
{
    return rank < 0 ? label__of("an unknown rank") : label__of("rank %d", rank);
}

static struct quantity spread_time(const struct mpi_spread *spread, double ns)
{
    return quantity__of(ns / SECOND, UNIT_SECONDS, spread->quality);
}

/* Folded ranks have no extremes. */
static struct quantity extreme(const struct mpi_spread *spread, double value, enum unit unit)
{
    return quantity__of(value, unit, spread->singles ? spread->quality : QUALITY_UNKNOWN);
}

static void write_sentences(const struct html *html, const GPtrArray *sentences)
{
    for (guint i = 0; i < MIN(sentences->len, MOST_NOTES); i++)
        document__note(html->out, "%s", (char *)sentences->pdata[i]);
    html__note_rest(html, MOST_NOTES, sentences->len, "notes");
}

static void write_tiles(const struct html *html)
{
    const struct mpi_summary *mpi = html->mpi;
    const struct mpi_totals *totals = &mpi->totals;
    const struct mpi_spread *share = &totals->share;
    const struct mpi_launch *launch = mpi->launches->pdata[mpi_launches__largest(mpi->launches)];
    struct label hosts = label__of("%s, on %u host%s", launch->library ?: "MPI", launch->hosts,
                                   plural(launch->hosts, "s"));
    struct label time = quantity__text(quantity__time(totals->traffic.time));
    struct label sent = quantity__text(quantity__traffic(mpi->sent.bytes, UNIT_BYTES));
    struct label calls = quantity__text(quantity__traffic(totals->traffic.calls, UNIT_COUNT));

    g_string_append(html->out, "<div class=\"tiles\">");
    document__tile(html->out, "Ranks", quantity__count(totals->wall_ns.ranks, true),
                   mpi->launches->len > 1 ? label__of("in %u launches", mpi->launches->len).text
                                          : hosts.text);
    document__tile(html->out, "Communication",
                   quantity__share(totals->traffic.time, totals->span_ns),
                   label__of("%s over all ranks", time.text).text);
    document__tile(html->out, "Most in a rank", extreme(share, share->max, UNIT_SHARE),
                   label__of("in %s; the least is %s", name_rank(share->max_rank).text,
                             quantity__text(extreme(share, share->min, UNIT_SHARE)).text)
                       .text);
    document__tile(html->out, "Data", quantity__traffic(totals->traffic.bytes, UNIT_BYTES),
                   label__of("in %s calls", calls.text).text);
    document__tile(html->out, "Messages", quantity__traffic(mpi->sent.calls, UNIT_COUNT),
                   label__of("point to point, with %s", sent.text).text);
    g_string_append(html->out, "</div>");
}

/* Layers for the longest calls and one for the others. Returns: a call's name -> 1 + its layer. */
static GHashTable *add_layers(const GPtrArray *calls, struct roster *roster, guint *others)
{
    GHashTable *layers = g_hash_table_new(g_str_hash, g_str_equal);

    *others = 0;
    for (guint i = 0; i < MIN(calls->len, COLOURS); i++) {
        const struct mpi_call_summary *call = calls->pdata[i];

        if (call->outside_wall)
            continue;
        roster__layer(roster, call->name, colour_of_call(i));
        g_hash_table_insert(layers, (void *)call->name, GUINT_TO_POINTER(++*others));
    }
    if (calls->len > COLOURS)
        roster__layer(roster, "other calls", COLOUR_OTHER);
    return layers;
}

static void write_ranks(const struct html *html)
{
    const struct mpi_summary *mpi = html->mpi;
    struct roster *shares = roster__new(mpi->size, "rank", UNIT_SHARE);
    struct roster *times = roster__new(mpi->size, "rank", UNIT_SECONDS);
    g_autofree uint8_t *survey = mpi_rank_view__survey(html->summary->profile);
    guint others;
    g_autoptr(GHashTable) layers = add_layers(mpi->totals.by_call, times, &others);

    roster__layer(shares, NULL, html__mpi_colour(html));
    for (guint i = 0; i < mpi->ranks->len; i++) {
        const struct mpi_rank_summary *rank =
            &g_array_index(mpi->ranks, struct mpi_rank_summary, i);
        struct quantity share = quantity__share(rank->traffic.time, rank->span_ns);
        struct quantity values[ROSTER_LAYERS] = {0};
        int number = rank->process->rank;
        struct mpi_rank_view view;

        if (number < 0 || rank->process->count != 1)
            continue;
        mpi_rank_view__init(&view, html->summary, survey, rank->process);
        for (guint j = 0; j < view.calls->len; j++) {
            const struct mpi_rank_call *call = &g_array_index(view.calls, struct mpi_rank_call, j);
            const char *name = call->row->routine->name;
            guint layer = GPOINTER_TO_UINT(g_hash_table_lookup(layers, name));

            if (!mpi_call__is_outside_wall(name))
                quantity__add(&values[layer ? layer - 1 : others],
                              quantity__time(call->traffic.time));
        }
        mpi_rank_view__clear(&view);
        roster__add(shares, number, name_rank(number).text, &share);
        roster__add(times, number, name_rank(number).text, values);
    }
    g_string_append(html->out, "<div class=\"halves\">");
    roster__finish(shares, "Communication share of each rank", html->out);
    roster__finish(times, "Each rank's MPI time, by call", html->out);
    g_string_append(html->out, "</div>");
}

static void add_call(struct sheet *sheet, const struct mpi_totals *totals, guint place)
{
    const struct mpi_call_summary *call = totals->by_call->pdata[place];
    const struct mpi_call_summary *longest = totals->by_call->pdata[0];
    const struct mpi_spread *spread = &call->time_ns;
    unsigned colour = call->outside_wall ? COLOUR_REST : colour_of_call(place);

    sheet__name(sheet, call->name, colour, 0, NULL);
    if (call->outside_wall)
        sheet__blank(sheet);
    else
        sheet__bar(sheet, quantity__share(call->traffic.time, totals->span_ns),
                   figure__share(longest->traffic.time, totals->span_ns), colour);
    sheet__quantity(sheet, quantity__time(call->traffic.time));
    sheet__quantity(sheet, quantity__traffic(call->traffic.calls, UNIT_COUNT));
    if (call->moves_data)
        sheet__quantity(sheet, quantity__traffic(call->traffic.bytes, UNIT_BYTES));
    else
        sheet__blank(sheet);
    sheet__quantity(sheet, extreme(spread, spread->min / SECOND, UNIT_SECONDS));
    sheet__quantity(sheet, spread_time(spread, spread->mean));
    sheet__quantity(sheet, extreme(spread, spread->max / SECOND, UNIT_SECONDS));
    sheet__quantity(sheet, quantity__of(spread->max_rank, UNIT_INDEX,
                                        spread->max_rank < 0 ? QUALITY_UNKNOWN : QUALITY_EXACT));
}

static void write_calls(const struct html *html)
{
    static const struct column columns[] = {
        {.title = "Call", .kind = COLUMN_NAME},
        {.title = "Share", .meaning = "Of the ranks' time from MPI_Init to MPI_Finalize"},
        {.title = "Time"},
        {.title = "Calls"},
        {.title = "Data"},
        {.title = "Rank min", .meaning = "The least time of any rank"},
        {.title = "Mean"},
        {.title = "Max", .meaning = "The most time of any rank"},
        {.title = "Max in rank"},
        {0},
    };
    const struct mpi_totals *totals = &html->mpi->totals;
    struct sheet sheet = {.out = html->out, .columns = columns};
    guint shown = MIN(totals->by_call->len, MOST_CALLS);

    g_string_append(html->out, "<h3>Time by call</h3>");
    sheet__begin(&sheet);
    for (guint i = 0; i < shown; i++)
        add_call(&sheet, totals, i);
    sheet__end(&sheet);
    html__note_rest(html, shown, totals->by_call->len, "calls");
}

static struct label name_longest_calls(const GPtrArray *calls)
{
    g_autoptr(GString) text = g_string_new(NULL);

    for (guint i = 0; i < MIN(calls->len, CALLS_IN_REGION); i++) {
        const struct mpi_call_summary *call = calls->pdata[i];

        g_string_append_printf(text, "%s%s %s", i ? ", " : "", call->name,
                               quantity__text(quantity__time(call->traffic.time)).text);
    }
    return label__of("%s", text->str);
}

static void write_regions(const struct html *html)
{
    static const struct column columns[] = {
        {.title = "Region", .kind = COLUMN_NAME},
        {.title = "Entries"},
        {.title = "Wall", .meaning = "The mean over the ranks that entered it"},
        {.title = "In MPI", .meaning = "As a share of the region's time"},
        {.title = "MPI time"},
        {.title = "Calls"},
        {.title = "Data"},
        {.title = "Longest calls", .kind = COLUMN_TEXT},
        {0},
    };
    const GPtrArray *regions = html->mpi->regions;
    struct sheet sheet = {.out = html->out, .columns = columns};
    guint shown = MIN(regions->len, MOST_REGIONS);

    g_string_append(html->out, "<h3>Regions</h3>");
    sheet__begin(&sheet);
    for (guint i = 0; i < shown; i++) {
        const struct mpi_region_summary *region = regions->pdata[i];
        const struct mpi_totals *totals = &region->totals;

        sheet__text(&sheet, region->name);
        sheet__quantity(&sheet, quantity__traffic(region->entries, UNIT_COUNT));
        sheet__quantity(&sheet, spread_time(&totals->wall_ns, totals->wall_ns.mean));
        sheet__bar(&sheet, quantity__share(totals->traffic.time, totals->span_ns), 1,
                   html__mpi_colour(html));
        sheet__quantity(&sheet, quantity__time(totals->traffic.time));
        sheet__quantity(&sheet, quantity__traffic(totals->traffic.calls, UNIT_COUNT));
        sheet__quantity(&sheet, quantity__traffic(totals->traffic.bytes, UNIT_BYTES));
        sheet__text(&sheet, name_longest_calls(totals->by_call).text);
    }
    sheet__end(&sheet);
    html__note_rest(html, shown, regions->len, "regions");
    document__note(html->out, "MPI_Pcontrol marks the regions. A call counts in the innermost.");
}

static void write_launches(const struct html *html)
{
    static const struct column columns[] = {
        {.title = "Command", .kind = COLUMN_NAME},
        {.title = "Job", .kind = COLUMN_TEXT},
        {.title = "Ranks"},
        {.title = "Hosts"},
        {.title = "Wall"},
        {0},
    };
    const GPtrArray *launches = html->mpi->launches;
    struct sheet sheet = {.out = html->out, .columns = columns};
    guint shown = MIN(launches->len, MOST_LAUNCHES);

    g_string_append(html->out, "<h3>Launches</h3>");
    sheet__begin(&sheet);
    for (guint i = 0; i < shown; i++) {
        const struct mpi_launch *launch = launches->pdata[i];

        sheet__text(&sheet, launch->command ?: "?");
        sheet__text(&sheet, launch->job ?: "");
        sheet__quantity(&sheet, quantity__count(launch->processes, true));
        sheet__quantity(&sheet, quantity__count(launch->hosts, true));
        sheet__quantity(&sheet, quantity__span(launch->wall_ns));
    }
    sheet__end(&sheet);
    html__note_rest(html, shown, launches->len, "launches");
    document__note(html->out, "This section takes the launches together, rank by rank.");
}

void html_mpi__write(const struct html *html)
{
    if (!html->mpi)
        return;
    document__section(html->document, "mpi", "MPI", "MPI",
                      "Shares here are of the ranks' time from MPI_Init to MPI_Finalize.");
    write_tiles(html);
    write_sentences(html, html->mpi->notes);
    if (html->mpi->launches->len > 1)
        write_launches(html);
    if (html->mpi->size)
        write_ranks(html);
    write_calls(html);
    if (html->mpi->regions->len)
        write_regions(html);
    html_traffic__write_sizes(html);
    html_traffic__write_pairs(html);
}
