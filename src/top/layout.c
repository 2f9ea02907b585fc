#include "top/layout.h"

#include "base/clock.h"
#include "base/plural.h"
#include "base/text.h"
#include "report/table.h"

#include <inttypes.h>
#include <string.h>

#define SHED_NAMES 4
#define UNTIED "(no routine)"

enum column {
    ID,
    NAME,
    FIRST_LABEL,
    SECOND_LABEL,
    THIRD_LABEL,
    CORES,
    GFLOPS,
    RATE,
    TIME,
    TOTAL,
    CALLS,
    COLUMNS,
};

static const struct run *run_of(const struct history *history)
{
    return history->names->runs->pdata[0];
}

/* The first snapshot only marks the start. */
static bool has_interval(const struct history *history)
{
    return history->snapshots > 1 && history->interval_ns;
}

static void add_line(GString *text, const char *line)
{
    g_autofree char *safe = text__printable(line);

    g_string_append_printf(text, "%s\n", safe);
}

static void describe_scope(GString *line, const struct history *history)
{
    const struct run *run = run_of(history);
    uint64_t seconds = run->wall_ns / SECOND;
    unsigned running = 0;

    for (guint i = 0; i < history->entries->len; i++)
        running += ((struct entry *)history->entries->pdata[i])->spans[SPAN_WHOLE]->running;
    g_string_printf(line, "Top   %" PRIu64 ":%02u:%02u, %u process%s on %s: %s", seconds / 3600,
                    (unsigned)(seconds / 60 % 60), (unsigned)(seconds % 60), running,
                    plural(running, "es"), run->host ?: "?", run->subject ?: "?");
}

static void describe_cost(GString *line, const struct history *history,
                          const struct summary *recent)
{
    g_string_printf(line, "Cost  %s probe%s", cell__count(history->health.probes).text,
                    plural(history->health.probes, "s"));
    if (!has_interval(history))
        return;

    double percent = 100.0 / (double)history->interval_ns;
    g_string_append_printf(line, "; of one core, ~%.2f%% in the jobs and %.2f%% in peak-bpf",
                           percent * (double)recent->overhead_ns,
                           percent * (double)history->loader_ns);
    if (history->outside_ns)
        g_string_append_printf(line, ", ~%.2f%% elsewhere", percent * (double)history->outside_ns);
}

/* A routine is shed with its forwarders, so only those that were ever used are named. */
static void name_shed_routines(GString *line, const struct summary *whole,
                               const struct summary *recent)
{
    g_autoptr(GHashTable) named = g_hash_table_new(g_str_hash, g_str_equal);

    for (guint i = 0; i < whole->routines->len; i++) {
        const struct routine_summary *row = whole->routines->pdata[i];

        if (gaps__reasons(recent->gaps, row->tally.routine) & 1U << GAP_SHED &&
            g_hash_table_add(named, row->routine->name) && g_hash_table_size(named) <= SHED_NAMES)
            g_string_append_printf(line, "%s%s", g_hash_table_size(named) > 1 ? ", " : "",
                                   row->routine->name);
    }
    if (g_hash_table_size(named) > SHED_NAMES)
        g_string_append_printf(line, " and %u more", g_hash_table_size(named) - SHED_NAMES);
    if (!g_hash_table_size(named))
        g_string_append(line, "nothing");
}

static void add_count(GString *line, const char *what, uint64_t count)
{
    if (count)
        g_string_append_printf(line, "; %s: %s", what, cell__count(count).text);
}

static void describe_gaps(GString *line, const struct history *history,
                          const struct summary *recent)
{
    struct summary *whole = rows__summary(history, history->entries, SPAN_WHOLE);
    const GPtrArray *gaps = gaps__groups(recent->gaps);
    uint64_t cut_off = 0;

    for (guint i = 0; i < gaps->len; i++)
        cut_off += ((struct gap_group *)gaps->pdata[i])->gap.reason == GAP_COST_LIMIT;
    g_string_assign(line, "Shed  ");
    name_shed_routines(line, whole, recent);
    if (cut_off)
        g_string_append(line, "; a process has reached its cost limit");
    add_count(line, "sheddings so far", history->health.sheddings);
    add_count(line, "lost calls", whole->lost_calls);
    add_count(line, "lost events", history->health.lost_events);
    add_count(line, "lost processes", history->health.lost_processes);
    add_count(line, "unprobed files", history->health.unprobed_files);
    summary__free(whole);
}

char *layout__head(const struct history *history)
{
    struct summary *recent = rows__summary(history, history->entries, SPAN_INTERVAL);
    g_autoptr(GString) line = g_string_new(NULL);
    GString *text = g_string_new(NULL);

    describe_scope(line, history);
    add_line(text, line->str);
    describe_cost(line, history, recent);
    add_line(text, line->str);
    describe_gaps(line, history, recent);
    add_line(text, line->str);
    summary__free(recent);
    return g_string_free(text, FALSE);
}

/* The caller owns the result. */
static char *command_of(const struct view_row *row)
{
    if (!row->process->pid)
        return g_strdup_printf("(%u ended)", row->processes);
    return g_strconcat(row->process->comm ?: "?", row->running ? "" : " (ended)", NULL);
}

char *layout__title(const struct view_row *row, enum view view)
{
    const struct process *process = row->process;
    g_autofree char *title = NULL;

    if (view == VIEW_ROUTINE)
        title = g_strdup_printf("%s in %s", row->name ?: "untied time", basename(row->library));
    else if (view == VIEW_PROCESS && process->pid)
        title = g_strdup_printf("pid %d (%s)", process->pid, process->comm ?: "?");
    else if (view == VIEW_PROCESS)
        title = g_strdup("ended processes");
    else if (process->job)
        title = g_strdup_printf("job %s", process->job);
    else
        title = g_strdup_printf("user %s, outside jobs", process->user ?: "?");
    return text__printable(title);
}

/* Labels are cut, since only one column of a table gives way. */
static void add_label(struct table *table, const char *text)
{
    enum {
        LONGEST = 20
    };
    g_autofree char *safe = text__printable(text);
    bool cut = g_utf8_strlen(safe, -1) > LONGEST;
    g_autofree char *start = cut ? g_utf8_substring(safe, 0, LONGEST - 2) : NULL;
    g_autofree char *label = cut ? g_strconcat(start, "..", NULL) : NULL;

    table__add(table, label ?: safe);
}

static void add_number(struct table *table, bool known, int number)
{
    g_autofree char *text = known ? g_strdup_printf("%d", number) : NULL;

    table__add(table, text ?: "");
}

static void add_labels(struct table *table, const struct view_row *row, enum view view)
{
    const struct process *process = row->process;
    g_autofree char *command = view == VIEW_PROCESS ? command_of(row) : NULL;
    int pid = view == VIEW_PROCESS ? process->pid : 0;

    add_number(table, pid, pid);
    if (view == VIEW_JOB) {
        table__add(table, process->job ?: "(none)");
        add_label(table, process->user ?: "?");
        add_number(table, true, (int)row->running);
        add_number(table, true, (int)(row->processes - row->running));
    } else if (view == VIEW_PROCESS) {
        table__add(table, command);
        add_label(table, process->user ?: "?");
        add_label(table, process->job ?: "");
        add_number(table, process->rank >= 0, process->rank);
    } else {
        table__add(table, row->name ?: UNTIED);
        add_label(table, basename(row->library));
        table__add(table, "");
        table__add(table, "");
    }
}

/* Nothing that is more than 0 is shown as 0. */
static void add_rate(struct table *table, struct page *page, double value, int decimals,
                     enum quality quality)
{
    struct cell number;

    if (value > 0 && value < 0.01 && quality != QUALITY_LOWER_BOUND && quality != QUALITY_UNKNOWN) {
        table__add(table, "<0.01");
        return;
    }
    if (value >= 99.95 || (value == 0 && !decimals))
        number = cell__count((uint64_t)MIN(value + 0.5, 1e18));
    else
        snprintf(number.text, sizeof(number.text), "%.*f", value >= 9.995 ? 1 : 2, value);
    table__add(table, page__marked(page, quality, number.text).text);
}

static void add_interval(struct table *table, struct page *page, const struct view_row *row,
                         uint64_t interval_ns)
{
    const struct activity *recent = &row->spans[SPAN_INTERVAL];
    double ns = (double)interval_ns;

    add_rate(table, page, (double)recent->time.ns / ns, 2, recent->time.quality);
    if (row->spans[SPAN_WHOLE].flops.value > 0)
        add_rate(table, page, recent->flops.value / ns, 2, recent->flops.quality);
    else
        table__add(table, "-");
    if (row->process || row->name)
        add_rate(table, page, (double)recent->calls * SECOND / ns, 0,
                 recent->complete ? QUALITY_EXACT : QUALITY_LOWER_BOUND);
    else
        table__add(table, "-");
}

static void add_figures(struct table *table, struct page *page, const struct history *history,
                        const struct view_row *row)
{
    const struct activity *whole = &row->spans[SPAN_WHOLE];
    const char *no_total = row->process ? "" : "-";

    if (has_interval(history))
        add_interval(table, page, row, history->interval_ns);
    for (enum column column = CORES; !has_interval(history) && column <= RATE; column++)
        table__add(table, "-");
    table__add(table, page__figure(page, whole->time).text);
    table__add(table, row->name ? page__figure(page, whole->total).text : no_total);
    table__add(table, row->process || row->name
                          ? page__calls(page, whole->calls, whole->complete).text
                          : "-");
}

static struct table *start_table(enum view view)
{
    /* The spaces keep the columns from moving with every change of a figure. */
    static const char *const titles[VIEWS][COLUMNS + 1] = {
        {"", "Job", "User", "Running", "Ended", "Cores", "GFLOP/s", " Calls/s", "    Time", "",
         "  Calls"},
        {"PID", "Command", "User", "Job", "Rank", "Cores", "GFLOP/s", " Calls/s", "    Time", "",
         "  Calls"},
        {"", "Routine", "Library", "", "", "Cores", "GFLOP/s", " Calls/s", "    Self", "   Total",
         "  Calls"},
    };
    static const enum column spare[] = {THIRD_LABEL, TOTAL,  FIRST_LABEL, SECOND_LABEL,
                                        CALLS,       GFLOPS, RATE,        TIME};
    struct table *table = table__new(titles[view], NAME, COLUMNS);

    for (size_t i = 0; i < G_N_ELEMENTS(spare); i++)
        table__spare(table, spare[i]);
    return table;
}

char *layout__table(const struct history *history, const struct query *query,
                    struct view_row *const *rows, unsigned count, int width)
{
    static const char *const nothing[VIEWS] = {"No process has a library with targets.\n",
                                               "No process has a library with targets.\n",
                                               "No call of a target has been recorded.\n"};

    if (!count)
        return g_strdup(nothing[query->view]);

    char *buffer = NULL;
    size_t size;
    struct page page = {open_memstream(&buffer, &size), width, 0};
    struct table *table = start_table(query->view);

    if (!page.out)
        g_error("out of memory");
    for (unsigned i = 0; i < count; i++) {
        add_labels(table, rows[i], query->view);
        add_figures(table, &page, history, rows[i]);
    }
    table__finish_here(table, &page);
    fclose(page.out);
    return buffer;
}

char *layout__plain(const struct history *history, const struct query *query, int width)
{
    g_autoptr(GPtrArray) rows = rows__find(history, query);
    g_autofree char *head = layout__head(history);
    g_autofree char *table =
        layout__table(history, query, (struct view_row *const *)rows->pdata, rows->len, width);

    return g_strconcat(head, table, strpbrk(table, "~>?") ? LAYOUT_LEGEND "\n" : "", "\n", NULL);
}
