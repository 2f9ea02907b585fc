/* The tables of routines and libraries. */
#include "report/html_parts.h"

#define MOST_ROUTINES 1000
#define MOST_LIBRARIES 100

static void add_routine(const struct html *html, struct sheet *sheet,
                        const struct routine_summary *row, double largest_share)
{
    unsigned colour = html__routine_colour(html, row->routine);

    html__routine_cell(html, sheet, row->routine, 0);
    sheet__bar(sheet, quantity__share(row->run_total, html->summary->run_ns), largest_share,
               colour);
    sheet__quantity(sheet, quantity__time(row->total));
    if (row->total.quality == QUALITY_ESTIMATE)
        sheet__quantity(sheet, quantity__time((struct figure){.ns = row->total.error_ns}));
    else
        sheet__blank(sheet);
    sheet__quantity(sheet, quantity__time(row->self));
    sheet__quantity(sheet, quantity__count(row->tally.calls, row->complete));
    sheet__quantity(
        sheet, quantity__count(row->program_calls, row->complete && !row->tally.unplaced_calls));
    sheet__quantity(sheet, quantity__time(row->min));
    sheet__quantity(sheet, quantity__time(row->max));
    if (routine__is_mpi(row->routine)) {
        sheet__blank(sheet);
        sheet__blank(sheet);
    } else {
        sheet__quantity(sheet, quantity__measure(work__of_routine(row).flops, UNIT_FLOPS));
        sheet__quantity(sheet, quantity__measure(work__of_routine(row).gflops, UNIT_NUMBER));
    }
}

static void write_routines(const struct html *html)
{
    const GPtrArray *routines = html->summary->routines;
    guint shown = MIN(routines->len, MOST_ROUTINES);
    bool has_errors = false, has_flops = false;
    double largest_share = 0;

    for (guint i = 0; i < shown; i++) {
        const struct routine_summary *row = routines->pdata[i];

        has_errors |= row->total.quality == QUALITY_ESTIMATE;
        has_flops |= row->tally.flops > 0;
        largest_share =
            MAX(largest_share, quantity__share(row->run_total, html->summary->run_ns).value);
    }

    const struct column columns[] = {
        {.title = "Routine", .kind = COLUMN_NAME},
        {.title = "Share", .meaning = "Its total, without worker threads, as a share of the run"},
        {.title = "Total", .meaning = "With the profiled routines that it called"},
        {.title = "±", .meaning = "How far off an estimated total may be", .absent = !has_errors},
        {.title = "Self", .meaning = "Without the profiled routines that it called"},
        {.title = "Calls"},
        {.title = "Own", .meaning = "Calls by the program itself, not by a library"},
        {.title = "Min", .meaning = "The shortest call"},
        {.title = "Max", .meaning = "The longest call"},
        {.title = "Flops", .meaning = "Nominal floating-point operations", .absent = !has_flops},
        {.title = "GFLOP/s", .meaning = "Of one calling thread", .absent = !has_flops},
        {0},
    };
    struct sheet sheet = {.out = html->out, .columns = columns};

    sheet__begin(&sheet);
    for (guint i = 0; i < shown; i++)
        add_routine(html, &sheet, routines->pdata[i], largest_share);
    sheet__end(&sheet);
    html__note_rest(html, shown, routines->len, "routines");
}

static void write_libraries(const struct html *html)
{
    const struct summary *summary = html->summary;
    bool has_untied = false;

    for (guint i = 0; i < summary->libraries->len; i++)
        has_untied |= ((struct library_summary *)summary->libraries->pdata[i])->untied.ns > 0;

    const struct column columns[] = {
        {.title = "File", .kind = COLUMN_NAME},
        {.title = "Share"},
        {.title = "Time", .meaning = "In its own code, without worker threads"},
        {.title = "Of that, in no routine",
         .meaning = "Sampled there, but not tied to a routine",
         .absent = !has_untied},
        {.title = "Besides, in workers", .absent = !summary->workers},
        {0},
    };
    struct sheet sheet = {.out = html->out, .columns = columns};
    guint shown = MIN(summary->libraries->len, MOST_LIBRARIES);

    g_string_append(html->out, "<h3>Libraries</h3>");
    sheet__begin(&sheet);
    for (guint i = 0; i < shown; i++) {
        const struct library_summary *row = summary->libraries->pdata[i];
        unsigned colour = html__colour(html, row->path);

        sheet__name(&sheet, row->path, colour, 0, NULL);
        sheet__bar(&sheet, quantity__share(row->time, summary->run_ns), 1, colour);
        sheet__quantity(&sheet, quantity__time(row->time));
        if (row->untied.ns)
            sheet__quantity(&sheet, quantity__time(row->untied));
        else
            sheet__blank(&sheet);
        sheet__quantity(&sheet, quantity__time(row->workers));
    }
    sheet__end(&sheet);
    html__note_rest(html, shown, summary->libraries->len, "libraries");
}

void html_routines__write(const struct html *html)
{
    if (!html->summary->libraries->len)
        return;
    document__section(html->document, "routines", "Routines", "Routines",
                      "Times are summed over all threads. Total includes the profiled routines "
                      "that a routine called, and self does not.");
    if (html->summary->routines->len)
        write_routines(html);
    write_libraries(html);
}
