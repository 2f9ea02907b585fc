/* How evenly time is spread over processes and over threads. */
#include "report/html_parts.h"

#include "profile/balance.h"
#include "report/labels.h"
#include "web/roster.h"

#define MOST_SPREADS 10
#define FEW_MEMBERS 12 /* up to here each gets a bar with its name */

/* The processes or the threads of a chart. */
struct crowd {
    const struct html *html;
    struct roster *roster; /* NULL if they are few */
    GArray *bars;
    guint added;
};

static struct crowd gather(const struct html *html, guint size, bool by_rank, const char *noun)
{
    const GPtrArray *libraries = html->summary->libraries;
    struct crowd crowd = {html, NULL, g_array_new(FALSE, FALSE, sizeof(struct bar)), 0};

    if (size <= FEW_MEMBERS && !by_rank)
        return crowd;
    crowd.roster = roster__new(size, noun, UNIT_SECONDS);
    for (guint i = 0; i < MIN(libraries->len, COLOURS); i++) {
        const struct library_summary *row = libraries->pdata[i];

        roster__layer(crowd.roster, html__library(html, row->path).text, i);
    }
    if (libraries->len > COLOURS)
        roster__layer(crowd.roster, "others", COLOUR_OTHER);
    return crowd;
}

static void add_member(struct crowd *crowd, guint position, const char *name,
                       const struct summary *member)
{
    struct quantity times[ROSTER_LAYERS] = {0};
    bool is_worker = member->workers == member->threads;
    struct figure sum = is_worker ? (struct figure){0} : member->inside;

    for (guint i = 0; i < member->libraries->len; i++) {
        const struct library_summary *row = member->libraries->pdata[i];

        quantity__add(&times[html__colour(crowd->html, row->path)],
                      quantity__time(is_worker ? row->workers : row->time));
        if (is_worker)
            figure__add(&sum, row->workers);
    }
    if (!member->libraries->len)
        times[0] = quantity__time(member->inside);
    if (crowd->roster) {
        roster__add(crowd->roster, position, name, times);
    } else {
        struct bar bar = {label__of("%s%s", name, is_worker ? " (worker)" : ""), COLOUR_OTHER,
                          quantity__time(sum),
                          quantity__share(sum, is_worker ? member->wall_ns : member->run_ns)};

        g_array_append_val(crowd->bars, bar);
    }
    crowd->added++;
}

static void show(struct crowd *crowd, const char *title)
{
    GString *out = crowd->html->out;

    if (crowd->roster) {
        roster__finish(crowd->roster, title, out);
    } else {
        markup__add(out, "<div class=\"card\"><h3>%s</h3>", title);
        bars__list(crowd->bars, out);
        g_string_append(out, "</div>");
    }
    g_array_unref(crowd->bars);
}

static bool is_single(const struct process *process)
{
    return process->count == 1 && balance__takes_part(process);
}

static bool is_single_thread(const struct thread *thread)
{
    return thread->count == 1 && thread__is_used(thread);
}

/* Of those that used a library and were not folded. */
struct census {
    guint processes, threads;
    guint ranks;    /* above the highest; 0 unless all have one */
    bool has_teams; /* a process with several such threads */
};

static struct census take_census(const struct profile *profile)
{
    struct census census = {0};
    bool all_ranked = true;

    for (guint i = 0; i < profile->processes->len; i++) {
        const struct process *process = profile->processes->pdata[i];
        guint threads = 0;

        if (!is_single(process))
            continue;
        for (guint j = 0; j < process->threads->len; j++)
            threads += is_single_thread(process->threads->pdata[j]);
        census.processes++;
        census.threads += threads;
        census.has_teams |= threads > 1;
        census.ranks = MAX(census.ranks, (guint)process->rank + 1);
        all_ranked &= process->rank >= 0;
    }
    census.ranks = all_ranked ? census.ranks : 0;
    return census;
}

static void add_threads(struct crowd *crowd, const struct process *process,
                        const struct summary *summary, const char *owner)
{
    for (guint i = 0; i < process->threads->len; i++) {
        const struct thread *thread = process->threads->pdata[i];

        if (!is_single_thread(thread))
            continue;

        struct summary *member = summary__of_thread(summary, process, thread);
        add_member(crowd, crowd->added,
                   label__of("%s%stid %d", owner, *owner ? ", " : "", thread->tid).text, member);
        summary__free(member);
    }
}

static void write_charts(const struct html *html, struct census census)
{
    const struct profile *profile = html->summary->profile;
    bool with_host = labels__need_host(profile), several = census.processes > 1;
    struct crowd processes = {0}, threads = {0};

    if (several)
        processes = gather(html, census.ranks ?: census.processes, census.ranks,
                           census.ranks ? "rank" : "process, counted from 0");
    if (census.has_teams)
        threads = gather(html, census.threads, false, "thread, counted from 0");
    for (guint i = 0; i < profile->processes->len; i++) {
        const struct process *process = profile->processes->pdata[i];

        if (!is_single(process))
            continue;

        struct summary *summary = summary__of_process(html->summary, process);
        g_autofree char *name = labels__of_process(process, with_host);

        if (several)
            add_member(&processes, census.ranks ? (guint)process->rank : processes.added, name,
                       summary);
        if (census.has_teams)
            add_threads(&threads, process, summary, several ? name : "");
        summary__free(summary);
    }
    g_string_append(html->out, "<div class=\"halves\">");
    if (several)
        show(&processes, census.ranks ? "Each rank's time in the libraries"
                                      : "Each process's time in the libraries");
    if (census.has_teams)
        show(&threads, "Each thread's time in the libraries");
    g_string_append(html->out, "</div>");
}

static void add_spread(struct sheet *sheet, const struct spread *spread, bool with_host)
{
    g_autofree char *slowest = labels__of_process(spread->slowest, with_host);
    enum quality worse = MAX(spread->max.quality, spread->mean.quality);

    sheet__quantity(sheet, quantity__time(spread->min));
    sheet__quantity(sheet, quantity__time(spread->mean));
    sheet__quantity(sheet, quantity__time(spread->max));
    /* The ratio of two bounds is no bound. */
    sheet__quantity(sheet,
                    quantity__of((double)spread->max.ns / (double)spread->mean.ns, UNIT_NUMBER,
                                 worse > QUALITY_ESTIMATE ? QUALITY_UNKNOWN : worse));
    sheet__text(sheet, slowest);
}

static void write_process_spreads(const struct html *html)
{
    static const struct column columns[] = {
        {.title = "Routine", .kind = COLUMN_NAME},
        {.title = "Min"},
        {.title = "Mean"},
        {.title = "Max"},
        {.title = "Max / mean", .meaning = "1 is a perfect balance"},
        {.title = "Max in", .kind = COLUMN_TEXT},
        {0},
    };
    const GPtrArray *routines = html->summary->routines;
    guint shown = MIN(routines->len, MOST_SPREADS);
    struct balance *balance = balance__new(html->summary, shown);
    struct sheet sheet = {.out = html->out, .columns = columns};
    bool with_host = labels__need_host(html->summary->profile);

    markup__add(html->out, "<h3>Over %s processes</h3>",
                unit__text(UNIT_COUNT, (double)balance->processes).text);
    sheet__begin(&sheet);
    sheet__name(&sheet, "all libraries", COLOUR_OTHER, 0, NULL);
    add_spread(&sheet, &balance->inside, with_host);
    for (guint i = 0; i < shown; i++) {
        html__routine_cell(html, &sheet, ((struct routine_summary *)routines->pdata[i])->routine,
                           0);
        add_spread(&sheet, &balance->routines[i], with_host);
    }
    sheet__end(&sheet);
    if (balance->folded)
        document__note(html->out,
                       "%s brief processes were kept only as a sum, and count in the mean alone.",
                       unit__text(UNIT_COUNT, (double)balance->folded).text);
    balance__free(balance);
}

static void write_thread_spreads(const struct html *html)
{
    static const struct column columns[] = {
        {.title = "Routine", .kind = COLUMN_NAME},
        {.title = "Threads", .meaning = "That used it"},
        {.title = "Min", .meaning = "The least total of one of them"},
        {.title = "Max", .meaning = "The greatest total of one of them"},
        {0},
    };
    const GPtrArray *routines = html->summary->routines;
    struct sheet sheet = {.out = html->out, .columns = columns};

    g_string_append(html->out, "<h3>Over threads</h3>");
    sheet__begin(&sheet);
    for (guint i = 0; i < MIN(routines->len, MOST_SPREADS); i++) {
        const struct routine_summary *row = routines->pdata[i];

        html__routine_cell(html, &sheet, row->routine, 0);
        sheet__quantity(&sheet, quantity__of((double)row->threads, UNIT_COUNT,
                                             row->threads ? QUALITY_EXACT : QUALITY_UNKNOWN));
        sheet__quantity(&sheet, quantity__time(row->thread_min));
        sheet__quantity(&sheet, quantity__time(row->thread_max));
    }
    sheet__end(&sheet);
}

void html_balance__write(const struct html *html)
{
    struct census census = take_census(html->summary->profile);
    bool several = balance__processes(html->summary->profile) > 1;

    if (!html->summary->routines->len || (!several && !census.has_teams))
        return;
    document__section(html->document, "balance", "Balance", "Balance",
                      "How evenly the time in the libraries is spread.");
    write_charts(html, census);
    if (several)
        write_process_spreads(html);
    if (census.has_teams)
        write_thread_spreads(html);
}
