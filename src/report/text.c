/* The text report's head and tables. */
#include "base/plural.h"
#include "profile/balance.h"
#include "profile/owners.h"
#include "report/advice_formats.h"
#include "report/caveats.h"
#include "report/formats.h"
#include "report/labels.h"
#include "report/mpi.h"
#include "report/table.h"
#include "report/text_parts.h"

#include <inttypes.h>

#define TOP_ROUTINES 20
#define TOP_SPREADS 5
#define TOP_OWNERS 15
#define WIDEST_LABEL 14

enum routine_column {
    NAME,
    LIB,
    CALLS,
    OWN,
    SHARE,
    TOTAL,
    ERROR,
    SELF,
    RATE,
    FLOPS
};

static void write_head(const struct summary *summary, struct page *page)
{
    const struct profile *profile = summary->profile;
    g_autofree char *subject = labels__of_subjects(profile);
    g_autofree char *hosts = labels__of_hosts(profile);
    g_autofree char *targets = labels__of_targets(profile);

    page__say(page, "Profile of ", "%s", subject);
    page__say(page, "Observed   ", "%s on %s, in %s process%s and %s thread%s",
              cell__time(summary->wall_ns).text, hosts, cell__count(summary->processes).text,
              plural(summary->processes, "es"), cell__count(summary->threads).text,
              plural(summary->threads, "s"));
    page__say(page, "Targets    ", "%s", targets);

    struct work work = work__of_profile(summary);
    if (work.gflops.quality != QUALITY_UNKNOWN)
        page__say(page, "Work       ", "%s%sFLOP, or %s GFLOP/s over the time observed",
                  page__flops(page, work.flops).text, work.flops.value < 999.5 ? " " : "",
                  page__measure(page, work.gflops).text);
}

static struct cell error_cell(struct figure figure)
{
    return figure.quality == QUALITY_ESTIMATE ? cell__time(figure.error_ns) : (struct cell){""};
}

/* Libraries are numbered, so that routines can refer to them, if there are several. */
static GHashTable *number_libraries(const struct summary *summary)
{
    GHashTable *numbers = g_hash_table_new_full(NULL, NULL, NULL, g_free);

    for (unsigned i = 0; summary->libraries->len > 1 && i < summary->libraries->len; i++) {
        const struct library_summary *row = summary->libraries->pdata[i];

        g_hash_table_insert(numbers, (void *)row->path, g_strdup_printf("%u", i + 1));
    }
    return numbers;
}

static void add_library_row(struct table *table, struct page *page, const struct summary *summary,
                            const char *number, const char *name, struct figure time, bool in_run)
{
    table__add(table, in_run ? page__share(page, time, summary->run_ns).text : "");
    table__add(table, page__figure(page, time).text);
    table__add(table, number ?: "");
    table__add(table, name);
}

static void write_libraries(const struct summary *summary, struct page *page, GHashTable *numbers)
{
    struct table *table = table__new((const char *[]){"Share", "Time", "Lib", "File", NULL}, 3, 4);

    for (unsigned i = 0; i < summary->libraries->len; i++) {
        const struct library_summary *row = summary->libraries->pdata[i];

        add_library_row(table, page, summary, g_hash_table_lookup(numbers, row->path), row->path,
                        row->time, true);
        if (row->untied.ns)
            add_library_row(table, page, summary, NULL, "  of that, not tied to a routine",
                            row->untied, true);
        if (row->workers.ns)
            add_library_row(table, page, summary, NULL, "  besides, in its worker threads",
                            row->workers, false);
    }
    add_library_row(table, page, summary, NULL, "outside these", summary->outside, true);
    table__finish(table, page);
}

static void add_routine_row(struct table *table, struct page *page, const struct summary *summary,
                            const struct routine_summary *row, GHashTable *numbers)
{
    const char *library = summary->profile->libraries->pdata[row->routine->library];
    bool all_placed = row->complete && !row->tally.unplaced_calls;
    struct work work = work__of_routine(row);

    table__add(table, row->routine->name);
    table__add(table, g_hash_table_lookup(numbers, library) ?: "");
    table__add(table, page__calls(page, row->tally.calls, row->complete).text);
    table__add(table, page__calls(page, row->program_calls, all_placed).text);
    table__add(table, page__share(page, row->run_total, summary->run_ns).text);
    table__add(table, page__figure(page, row->total).text);
    table__add(table, error_cell(row->total).text);
    table__add(table, page__figure(page, row->self).text);
    table__add(table, page__rate(page, work).text);
    table__add(table,
               work.flops.quality == QUALITY_UNKNOWN ? "" : page__flops(page, work.flops).text);
    table__add(table, page__figure(page, row->min).text);
    table__add(table, page__figure(page, row->max).text);
}

/* Returns whether there was room for the column Own. */
static bool write_routines(const struct summary *summary, struct page *page, GHashTable *numbers,
                           bool all)
{
    static const char *const titles[] = {"Routine", "Lib", "Calls", "Own",     "Share",
                                         "Total",   "+/-", "Self",  "GFLOP/s", "Flops",
                                         "Min",     "Max", NULL};
    const GPtrArray *routines = summary->routines;
    unsigned shown = all || routines->len <= TOP_ROUTINES + 2 ? routines->len : TOP_ROUTINES;
    struct table *table = table__new(titles, NAME, FLOPS);
    struct figure rest = {0};

    table__spare(table, OWN);
    table__spare(table, SELF);
    table__spare(table, LIB);
    table__spare(table, RATE);
    table__spare(table, ERROR);
    table__spare(table, SHARE);
    for (unsigned i = 0; i < routines->len; i++) {
        if (i < shown)
            add_routine_row(table, page, summary, routines->pdata[i], numbers);
        else
            figure__add(&rest, ((struct routine_summary *)routines->pdata[i])->self);
    }

    unsigned columns = table__finish(table, page);
    if (shown < routines->len)
        page__say(page, "", "... and %u more, with %s of self time; --all lists them.",
                  routines->len - shown, page__figure(page, rest).text);
    return columns & 1U << OWN;
}

static void add_spread_row(struct table *table, struct page *page, const char *name,
                           const struct spread *spread, bool with_host)
{
    g_autofree char *who = labels__of_process(spread->slowest, with_host);

    table__add(table, name);
    table__add(table, page__figure(page, spread->min).text);
    table__add(table, page__figure(page, spread->mean).text);
    table__add(table, page__figure(page, spread->max).text);
    table__add(table, who);
}

static void write_balance(const struct summary *summary, struct page *page, bool all)
{
    unsigned shown = all ? summary->routines->len : MIN(summary->routines->len, TOP_SPREADS);
    struct balance *balance = balance__new(summary, shown);
    g_autofree char *title =
        g_strdup_printf("Over %s processes", cell__count(balance->processes).text);
    struct table *table =
        table__new((const char *[]){title, "Min", "Mean", "Max", "Max in", NULL}, 0, 4);
    bool with_host = labels__need_host(summary->profile);

    add_spread_row(table, page, "all libraries", &balance->inside, with_host);
    for (unsigned i = 0; i < shown; i++)
        add_spread_row(table, page,
                       ((struct routine_summary *)summary->routines->pdata[i])->routine->name,
                       &balance->routines[i], with_host);
    table__finish(table, page);
    if (balance->folded)
        page__say(page, "",
                  "%s brief processes were kept only as a sum, and count in the mean alone.",
                  cell__count(balance->folded).text);
    balance__free(balance);
}

static void add_owner_row(struct table *table, struct page *page, const struct owner *owner)
{
    table__add(table, owner->job ?: "-");
    table__add(table, owner->user ?: "-");
    table__add(table, owner->executable ?: "-");
    table__add(table, cell__count(owner->processes).text);
    table__add(table, page__figure(page, owner->inside).text);
    table__add(table, page__share(page, owner->inside, owner->run_ns).text);
    table__add(table, owner->longest ? owner->longest->name : "");
}

static void write_owners(const GArray *owners, struct page *page, bool all)
{
    enum {
        JOB,
        USER,
        EXECUTABLE,
        PROCESSES,
        TIME,
        OWN_SHARE,
        TOP,
        COLUMNS
    };
    static const char *const titles[] = {"Job",  "User",  "Executable", "Procs",
                                         "Time", "Share", "Most in",    NULL};
    unsigned shown = all ? owners->len : MIN(owners->len, TOP_OWNERS);
    struct table *table = table__new(titles, EXECUTABLE, COLUMNS);

    table__text(table, JOB, WIDEST_LABEL);
    table__text(table, USER, WIDEST_LABEL);
    table__text(table, TOP, WIDEST_LABEL);
    table__spare(table, TOP);
    table__spare(table, PROCESSES);
    table__spare(table, OWN_SHARE);
    for (unsigned i = 0; i < shown; i++)
        add_owner_row(table, page, &g_array_index(owners, struct owner, i));
    table__finish(table, page);
    if (shown < owners->len)
        page__say(page, "", "... and %u more; --all lists them.", owners->len - shown);
}

void text__write(const struct summary *summary, const struct report_options *options, FILE *out)
{
    struct page page = page__on(out, options->width);
    g_autoptr(GHashTable) numbers = number_libraries(summary);
    g_autoptr(GArray) owners = owners__of_profile(summary);
    struct breakdown *breakdown = breakdown__new(summary);
    bool own_calls = false;

    write_head(summary, &page);
    if (owners->len)
        write_owners(owners, &page, options->all);
    if (summary->libraries->len)
        write_libraries(summary, &page, numbers);
    if (summary->routines->len)
        own_calls = write_routines(summary, &page, numbers, options->all);
    else
        fputs("\nNo call of a target was recorded.\n", out);
    text_parts__write(summary, breakdown, &page, options->all);
    breakdown__free(breakdown);
    /* Unrelated jobs have no balance to keep. */
    if (balance__processes(summary->profile) > 1 && (!owners->len || options->all))
        write_balance(summary, &page, options->all);
    mpi_text__write(summary, &page, options->all);
    if (summary->libraries->len)
        page__legend(&page,
                     own_calls ? " Own: calls by the program itself, not by a library." : "");
    fputc('\n', out);
    caveats__write(summary, &page);
    advice_text__write_top(summary, options->rules, &page);
}
