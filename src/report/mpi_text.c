/* MPI's part of the text report: for each launch a banner, and tables under it. */
#include "report/mpi.h"

#include "base/plural.h"
#include "profile/mpi_pairs.h"
#include "report/mpi_cells.h"
#include "report/table.h"

#define TOP_LAUNCHES 10
#define TOP_CALLS 12
#define TOP_PAIRS 5
#define TOP_REGIONS 8
#define LONGEST_COMMAND 200      /* characters */
#define LAST_DATE 253402300799.0 /* the end of the year 9999 */

static guint rows_shown(guint rows, guint top, bool all)
{
    return all || rows <= top + 1 ? rows : top;
}

static void finish_table(struct table *table, const struct page *page, guint left_out)
{
    table__finish(table, page);
    if (left_out)
        page__say(page, "", "... and %s more; --all lists them.", cell__count(left_out).text);
}

static struct cell date_cell(double seconds, const char *format)
{
    g_autoptr(GDateTime) date = seconds >= 0 && seconds < LAST_DATE
                                    ? g_date_time_new_from_unix_local((gint64)seconds)
                                    : NULL;
    g_autofree char *text = date ? g_date_time_format(date, format) : NULL;
    struct cell cell;

    g_strlcpy(cell.text, text ?: "?", sizeof(cell.text));
    return cell;
}

static struct cell rank_cell(int rank)
{
    struct cell cell = {""};

    if (rank >= 0)
        snprintf(cell.text, sizeof(cell.text), "%d", rank);
    return cell;
}

/* The caller owns the result. */
static char *command_of(const struct mpi_launch *launch)
{
    const struct process *first = launch->ranks->pdata[0];
    char *command = g_utf8_make_valid(launch->command ?: first->comm ?: "?", -1);

    if (g_utf8_strlen(command, -1) > LONGEST_COMMAND)
        memcpy(g_utf8_offset_to_pointer(command, LONGEST_COMMAND - 3), "...", sizeof("..."));
    return command;
}

static void write_launches(const GPtrArray *launches, struct page *page, bool all)
{
    static const char *const titles[] = {"Launch", "Started", "Ranks", "Wall", "Command", NULL};
    struct table *table = table__new(titles, 4, 5);
    guint shown = rows_shown(launches->len, TOP_LAUNCHES, all);

    for (guint i = 0; i < shown; i++) {
        const struct mpi_launch *launch = launches->pdata[i];
        g_autofree char *command = command_of(launch);

        table__add(table, cell__count(i + 1).text);
        table__add(table, date_cell(launch->started, "%m-%d %T").text);
        table__add(table, cell__count(launch->processes).text);
        table__add(table, cell__time(launch->wall_ns).text);
        table__add(table, command);
    }
    finish_table(table, page, launches->len - shown);
    if (!all)
        page__say(page, "", "The largest MPI launch follows; --launch N picks another.");
}

static void write_banner(const struct mpi_summary *summary, guint index, struct page *page)
{
    const struct mpi_launch *launch = summary->launches->pdata[index];
    const struct process *first = launch->ranks->pdata[0];
    g_autofree char *command = command_of(launch);
    g_autoptr(GString) who = g_string_new(NULL);

    if (summary->launches->len > 1)
        g_string_append_printf(who, "launch %u: ", index + 1);
    g_string_append(who, cell__count(launch->processes).text);
    if (launch->size && launch->size != launch->processes)
        g_string_append_printf(who, " of %s", cell__count(launch->size).text);
    g_string_append_printf(who, " rank%s on %s node%s (%s%s)",
                           plural(MAX(launch->size, launch->processes), "s"),
                           cell__count(launch->hosts).text, plural(launch->hosts, "s"),
                           first->host ?: "?", launch->hosts > 1 ? ", ..." : "");
    if (launch->job)
        g_string_append_printf(who, ", job %s", launch->job);
    if (launch->library)
        g_string_append_printf(who, ", %s%s", launch->library,
                               g_str_equal(launch->library, "unknown") ? " MPI library" : "");
    fputc('\n', page->out);
    page__say(page, "MPI        ", "%s", who->str);
    page__say(page, "Command    ", "%s", command);
    page__say(page, "Ran        ", "from %s to %s", date_cell(launch->started, "%F %T").text,
              date_cell(launch->stopped, "%F %T %Z").text);
    page__say(page, "Wall clock ", "%s, of which %s in MPI", cell__time(launch->wall_ns).text,
              page__share(page, summary->totals.traffic.time, summary->totals.span_ns).text);
}

static void add_spread(struct table *table, struct page *page, const char *name,
                       const struct mpi_spread *spread, enum mpi_unit unit, double scale)
{
    enum quality extremes = spread->singles ? spread->quality : QUALITY_UNKNOWN;
    bool several = spread->ranks > 1;
    struct cell total = mpi_cell__value(page, scale * spread->total, unit, spread->quality);

    table__add(table, name);
    table__add(table, several && unit == MPI_UNIT_SHARE ? "" : total.text);
    table__add(table, several
                          ? mpi_cell__value(page, scale * spread->mean, unit, spread->quality).text
                          : "");
    table__add(table,
               several ? mpi_cell__value(page, scale * spread->min, unit, extremes).text : "");
    table__add(table,
               several ? mpi_cell__value(page, scale * spread->max, unit, extremes).text : "");
    table__add(table, rank_cell(spread->max > spread->min ? spread->max_rank : -1).text);
}

static struct table *start_spreads(struct page *page, const char *title,
                                   const struct mpi_totals *totals)
{
    struct table *table =
        table__new((const char *[]){title, "Total", "Mean", "Min", "Max", "Max in", NULL}, 0, 5);

    table__spare(table, 2);
    add_spread(table, page, "wall clock", &totals->wall_ns, MPI_UNIT_TIME, 1);
    add_spread(table, page, "in MPI", &totals->time_ns, MPI_UNIT_TIME, 1);
    add_spread(table, page, "share in MPI", &totals->share, MPI_UNIT_SHARE, 1);
    add_spread(table, page, "MPI calls", &totals->calls, MPI_UNIT_COUNT, 1);
    add_spread(table, page, "MPI bytes", &totals->bytes, MPI_UNIT_BYTES, 1);
    return table;
}

static void write_spreads(const struct mpi_summary *summary, guint index, struct page *page)
{
    const struct mpi_launch *launch = summary->launches->pdata[index];
    struct table *table = start_spreads(page, "Per rank", &summary->totals);

    if (summary->numerical_ns.total > 0)
        add_spread(table, page, "in other targets", &summary->numerical_ns, MPI_UNIT_TIME, 1);
    if (summary->flops.total > 0 && launch->wall_ns)
        add_spread(table, page, "GFLOP/s", &summary->flops, MPI_UNIT_RATE,
                   1 / (double)launch->wall_ns);
    add_spread(table, page, "peak memory", &summary->memory_bytes, MPI_UNIT_BYTES, 1);
    table__finish(table, page);
}

static void add_traffic(struct table *table, struct page *page, const struct mpi_traffic *traffic,
                        bool moves_data)
{
    table__add(table, mpi_cell__calls(page, traffic->calls).text);
    table__add(table, moves_data ? mpi_cell__volume(page, traffic->bytes).text : "");
    table__add(table, page__figure(page, traffic->time).text);
}

static void write_calls(const struct mpi_totals *totals, struct page *page, bool all)
{
    static const char *const titles[] = {"MPI call", "Calls",   "Bytes", "Time",
                                         "Of MPI",   "Of wall", NULL};
    guint shown = 0, rows = 0;

    for (guint i = 0; i < totals->by_call->len; i++)
        rows += !((const struct mpi_call_summary *)totals->by_call->pdata[i])->outside_wall;
    if (!rows)
        return;

    struct table *table = table__new(titles, 0, 6);
    table__spare(table, 4);
    table__spare(table, 5);
    for (guint i = 0; shown < rows_shown(rows, TOP_CALLS, all); i++) {
        const struct mpi_call_summary *call = totals->by_call->pdata[i];

        if (call->outside_wall)
            continue;
        table__add(table, call->name);
        add_traffic(table, page, &call->traffic, call->moves_data);
        table__add(table, mpi_cell__part(page, call->traffic.time, totals->traffic.time).text);
        table__add(table, page__share(page, call->traffic.time,
                                      totals->wall_ns.quality ? 0 : totals->span_ns)
                              .text);
        shown++;
    }
    finish_table(table, page, rows - shown);
}

static void add_named_traffic(struct table *table, struct page *page, const char *name,
                              const struct mpi_traffic *traffic)
{
    if (!traffic->calls.value)
        return;
    table__add(table, name);
    add_traffic(table, page, traffic, true);
}

static void write_sizes(const struct mpi_summary *summary, struct page *page)
{
    if (!summary->sizes->len && !summary->unsized.calls.value && !summary->overflow.calls.value)
        return;

    g_autoptr(GArray) octaves = mpi_sizes__by_octave(summary->sizes);
    struct table *table =
        table__new((const char *[]){"Size of call", "Calls", "Bytes", "Time", NULL}, 0, 4);

    for (guint i = 0; i < octaves->len; i++) {
        const struct mpi_size_summary *size = &g_array_index(octaves, struct mpi_size_summary, i);

        add_named_traffic(table, page, mpi_cell__octave(size->bytes).text, &size->traffic);
    }
    add_named_traffic(table, page, "unknown", &summary->unsized);
    add_named_traffic(table, page, "overflow", &summary->overflow);
    table__finish(table, page);
}

static void write_pairs(const struct mpi_summary *summary, struct page *page, bool all)
{
    if (!summary->sent.calls.value)
        return;

    g_autoptr(GPtrArray) top = mpi_pairs__busiest(summary->pairs, TOP_PAIRS);
    guint shown = all ? summary->pairs->len : top->len;
    const char *title = shown < summary->pairs->len ? "Busiest pairs" : "Pairs";
    struct table *table =
        table__new((const char *[]){title, "Messages", "Bytes", "Time", NULL}, 0, 4);
    char name[48];

    for (guint i = 0; i < shown; i++) {
        const struct mpi_pair_summary *pair =
            all ? &g_array_index(summary->pairs, struct mpi_pair_summary, i) : top->pdata[i];

        snprintf(name, sizeof(name), "%d to %d", pair->from, pair->to);
        add_named_traffic(table, page, name, &pair->traffic);
    }
    add_named_traffic(table, page, "unknown", &summary->unpaired);
    add_named_traffic(table, page, "all sends", &summary->sent);
    finish_table(table, page, summary->pairs->len - shown);
}

static void write_region_list(const GPtrArray *regions, struct page *page)
{
    static const char *const titles[] = {"Region", "Ranks", "Entries",   "Mean wall",
                                         "In MPI", "Share", "MPI calls", NULL};
    struct table *table = table__new(titles, 0, 6);
    guint shown = rows_shown(regions->len, TOP_REGIONS, false);

    table__spare(table, 2);
    table__spare(table, 1);
    for (guint i = 0; i < shown; i++) {
        const struct mpi_region_summary *region = regions->pdata[i];
        const struct mpi_totals *totals = &region->totals;
        const struct mpi_spread *wall = &totals->wall_ns, *time = &totals->time_ns;

        table__add(table, region->name);
        table__add(table, mpi_cell__calls(page, region->ranks).text);
        table__add(table, mpi_cell__calls(page, region->entries).text);
        table__add(table, mpi_cell__value(page, wall->mean, MPI_UNIT_TIME, wall->quality).text);
        table__add(table, mpi_cell__value(page, time->mean, MPI_UNIT_TIME, time->quality).text);
        table__add(table, page__share(page, mpi_totals__share(totals), totals->span_ns).text);
        table__add(table, mpi_cell__calls(page, totals->traffic.calls).text);
    }
    table__finish(table, page);
    if (shown < regions->len)
        page__say(page, "", "... and %u more; --all shows each region in full.",
                  regions->len - shown);
    else
        page__say(page, "", "--all shows each region in full.");
}

static void write_region(const struct mpi_region_summary *region, struct page *page)
{
    fputc('\n', page->out);
    page__say(page, "Region     ", "%s, entered %s time%s by %s rank%s", region->name,
              mpi_cell__calls(page, region->entries).text, plural(region->entries.value, "s"),
              mpi_cell__calls(page, region->ranks).text, plural(region->ranks.value, "s"));
    table__finish(start_spreads(page, "Per rank", &region->totals), page);
    write_calls(&region->totals, page, true);
}

static void write_sentences(const GPtrArray *sentences, const char *lead, const struct page *page)
{
    if (sentences->len)
        fputc('\n', page->out);
    for (guint i = 0; i < sentences->len; i++)
        page__say(page, lead, "%s", (const char *)sentences->pdata[i]);
}

static void write_launch(const struct mpi_summary *summary, guint index, struct page *page,
                         bool all)
{
    write_banner(summary, index, page);
    write_spreads(summary, index, page);
    write_calls(&summary->totals, page, all);
    write_sizes(summary, page);
    write_pairs(summary, page, all);
    for (guint i = 0; all && i < summary->regions->len; i++)
        write_region(summary->regions->pdata[i], page);
    if (!all && summary->regions->len)
        write_region_list(summary->regions, page);
    write_sentences(summary->notes, "Note       ", page);
}

void mpi_text__write(const struct summary *summary, struct page *page, bool all)
{
    g_autoptr(GPtrArray) launches = mpi_launches__find(summary->profile);
    g_autoptr(GPtrArray) warnings = mpi_launches__warnings(launches, summary->profile);
    guint largest = launches->len ? mpi_launches__largest(launches) : 0;

    if (launches->len > 1)
        write_launches(launches, page, all);
    for (guint i = 0; i < launches->len; i++) {
        struct mpi_summary *of_launch =
            all || i == largest ? mpi_summary__of_launch(summary, launches, i) : NULL;

        if (of_launch)
            write_launch(of_launch, i, page, all);
        mpi_summary__free(of_launch);
    }
    write_sentences(warnings, "Warning    ", page);
}
