#include "scale/parts.h"

#include "base/clock.h"
#include "base/order.h"
#include "profile/pack.h"
#include "report/quantities.h"

#include <math.h>
#include <string.h>

#define DOMINANT_SHARE 0.9

#define WAITS                                                                                      \
    "GOMP_barrier,GOMP_barrier_cancel,GOMP_loop_end,GOMP_loop_end_cancel,GOMP_sections_end,"       \
    "GOMP_sections_end_cancel,GOMP_single_copy_start,__kmpc_barrier,__kmpc_reduce"

const char parts_targets[] = "*._omp_fn.*,*.omp_outlined*,GOMP_parallel*,__kmpc_fork_call," WAITS;

enum role {
    ROLE_ROUTINE,
    ROLE_REGION,
    ROLE_START,
    ROLE_WAIT,
};

/* One routine over all threads. */
struct spread {
    enum role role;
    struct quantity longest;
    double most_busy_s, busy_s, waiting_s;
    unsigned team, workers;
    bool is_estimate, has_workers;
    double waits_ns, callees_ns; /* of what it called */
};

static enum role role_of(const char *name)
{
    if (strstr(name, "._omp_fn.") || strstr(name, ".omp_outlined"))
        return ROLE_REGION;
    if (g_str_has_prefix(name, "GOMP_parallel") || g_str_equal(name, "__kmpc_fork_call"))
        return ROLE_START;
    return g_str_has_prefix(name, "GOMP_") || g_str_has_prefix(name, "__kmpc_") ? ROLE_WAIT
                                                                                : ROLE_ROUTINE;
}

const char *part_kind__name(enum part_kind kind)
{
    static const char *const names[] = {"routine", "region", "runtime", "serial"};

    return names[kind];
}

static void free_part(void *pointer)
{
    struct part *part = pointer;

    g_free(part->name);
    g_free(part->library);
    g_free(part->source);
    g_array_unref(part->points);
    g_free(part);
}

GPtrArray *parts__new(void)
{
    return g_ptr_array_new_with_free_func(free_part);
}

static void add_point(GPtrArray *parts, enum part_kind kind, const char *name, const char *library,
                      struct part_point point)
{
    struct part *part = NULL;

    for (guint i = 0; !part && i < parts->len; i++) {
        struct part *known = parts->pdata[i];

        if (g_str_equal(known->name, name) && !g_strcmp0(known->library, library))
            part = known;
    }
    if (!part) {
        part = g_new(struct part, 1);
        *part = (struct part){kind, g_strdup(name), g_strdup(library), NULL,
                              g_array_new(FALSE, FALSE, sizeof(point))};
        g_ptr_array_add(parts, part);
    }
    g_array_append_val(part->points, point);
}

static bool is_figure(struct quantity quantity)
{
    return quantity.quality <= QUALITY_ESTIMATE;
}

static struct conditions conditions_of(const struct summary *whole, uint32_t routine)
{
    return (struct conditions){gaps__of_routine(whole->gaps, routine), whole->sample_ns};
}

static void add_callees(struct spread *spreads, const struct process *process)
{
    g_autoptr(GArray) sites = process__list_details(process, DETAIL_CALL_SITE);

    for (guint i = 0; i < sites->len; i++) {
        const struct call_site *site = &g_array_index(sites, struct call_site, i);
        double ns = site->total_ns + site->sampled.ns;

        if (site->parent == PROFILE_NONE)
            continue;
        spreads[site->parent].callees_ns += ns;
        spreads[site->parent].waits_ns += spreads[site->routine].role == ROLE_WAIT ? ns : 0;
    }
}

/* Callees are known by process, so where a region both waits and calls routines, each thread's time
 * in callees is split as the process's is. */
static void add_tally(struct spread *spread, const struct tally *tally,
                      struct conditions conditions)
{
    struct quantity total = quantity__time(figure__total(tally, conditions));
    struct quantity self = quantity__time(figure__self(tally, conditions));
    double waiting =
        spread->callees_ns ? spread->waits_ns / spread->callees_ns : spread->role == ROLE_REGION;
    double busy_s = total.value - waiting * fmax(total.value - self.value, 0);
    enum quality quality = MAX(spread->longest.quality, total.quality);

    spread->longest = quantity__of(fmax(spread->longest.value, total.value), UNIT_SECONDS, quality);
    spread->most_busy_s = fmax(spread->most_busy_s, busy_s);
    spread->busy_s += busy_s;
    spread->waiting_s += total.value - busy_s;
    spread->team++;
    spread->is_estimate |= total.quality != QUALITY_EXACT ||
                           (waiting > 0 && (waiting < 1 || self.quality != QUALITY_EXACT));
}

static void add_threads(struct spread *spreads, const struct summary *whole,
                        const struct process *process)
{
    for (guint i = 0; i < process->threads->len; i++) {
        const struct thread *thread = process->threads->pdata[i];
        g_autoptr(GArray) tallies = thread__tallies(thread);

        for (guint j = 0; j < tallies->len; j++) {
            const struct tally *tally = &g_array_index(tallies, struct tally, j);
            struct spread *spread = &spreads[tally->routine];

            /* What many threads were folded into tells nothing of the slowest. */
            if (thread->count > 1 || process->count > 1)
                spread->longest.quality = QUALITY_UNKNOWN;
            else if (tally__is_used(tally))
                add_tally(spread, tally, conditions_of(whole, tally->routine));
        }
    }
}

static void add_worker(struct spread *spread, const struct thread *thread, bool counts)
{
    double seconds = 0;

    for (guint i = 0; thread->worker && i < thread->untied->len; i++)
        seconds += (double)g_array_index(thread->untied, struct library_time, i).time.ns / SECOND;
    spread->has_workers |= seconds > 0;
    if (!seconds || !counts)
        return;
    spread->busy_s += seconds;
    spread->most_busy_s = fmax(spread->most_busy_s, seconds / thread->count);
    spread->workers += thread->count;
}

/* A library's own threads are sampled, but in no routine, and often in another file than its
 * routines. So their time counts only for a routine that is nearly all that was called. */
static void add_workers(struct spread *spread, const struct summary *whole,
                        const struct routine_summary *row, double routines_ns)
{
    for (guint i = 0; i < whole->profile->processes->len; i++) {
        const struct process *process = whole->profile->processes->pdata[i];

        for (guint j = 0; j < process->threads->len; j++)
            add_worker(spread, process->threads->pdata[j],
                       row->run_total.ns >= DOMINANT_SHARE * routines_ns);
    }
}

static struct part_point point_of(const struct spread *spread, const struct routine_summary *row,
                                  unsigned threads)
{
    unsigned all = spread->team + spread->workers;
    bool is_shared = all > 1 && is_figure(spread->longest);
    double imbalance = is_shared ? 1 - spread->busy_s / all / spread->most_busy_s : NAN;
    bool is_estimate = spread->is_estimate || spread->has_workers;

    return (struct part_point){
        .threads = threads,
        .time = spread->longest,
        .calls = quantity__count(row->tally.calls, row->complete),
        .call_s = row->tally.timed_calls
                      ? (double)row->tally.total_ns / SECOND / row->tally.timed_calls
                      : NAN,
        .team = spread->team,
        .has_workers = spread->has_workers,
        .imbalance =
            quantity__of(imbalance, UNIT_SHARE, is_estimate ? QUALITY_ESTIMATE : QUALITY_EXACT),
        .barrier_s = is_shared ? spread->waiting_s / all : 0,
    };
}

/* The first thread of the process that it takes the longest in, of those with any part. */
static const struct thread *leading_thread(const struct profile *profile)
{
    const struct thread *leader = NULL;

    for (guint i = 0; i < profile->processes->len; i++) {
        const struct process *process = profile->processes->pdata[i];

        for (guint j = 0; process->pid && j < process->threads->len; j++) {
            const struct thread *thread = process->threads->pdata[j];

            if (thread->tid == process->pid && thread__is_used(thread) &&
                (!leader || thread->run_ns > leader->run_ns))
                leader = thread;
        }
    }
    return leader;
}

static struct part_point remainder_of(struct quantity whole, struct quantity taken,
                                      unsigned threads)
{
    struct quantity unknown = {.quality = QUALITY_UNKNOWN};
    double seconds = is_figure(whole) && is_figure(taken) ? whole.value - taken.value : NAN;

    return (struct part_point){threads, quantity__of(seconds, UNIT_SECONDS, QUALITY_ESTIMATE),
                               unknown, NAN,
                               1,       false,
                               unknown, 0};
}

static void add_remainders(GPtrArray *parts, const struct summary *whole,
                           const struct spread *spreads, unsigned threads)
{
    const struct thread *leader = leading_thread(whole->profile);
    struct quantity inside = {0}, started = {0}, regions = {0};

    if (!leader)
        return;

    g_autoptr(GArray) tallies = thread__tallies(leader);
    for (guint i = 0; i < tallies->len; i++) {
        const struct tally *tally = &g_array_index(tallies, struct tally, i);
        struct conditions conditions = conditions_of(whole, tally->routine);

        if (!tally__is_used(tally))
            continue;
        quantity__add(&inside, quantity__time(figure__self(tally, conditions)));
        if (spreads[tally->routine].role == ROLE_START)
            quantity__add(&started, quantity__time(figure__total(tally, conditions)));
        if (spreads[tally->routine].role == ROLE_REGION)
            quantity__add(&regions, spreads[tally->routine].longest);
    }
    add_point(parts, PART_SERIAL, "(serial code)", NULL,
              remainder_of(quantity__span(leader->run_ns), inside, threads));
    if (started.value > 0 && regions.value > 0)
        add_point(parts, PART_RUNTIME, "(fork and join)", NULL,
                  remainder_of(started, regions, threads));
}

void parts__add(GPtrArray *parts, const struct summary *whole, unsigned threads)
{
    const struct profile *profile = whole->profile;
    g_autofree const struct routine_summary **rows = summary__rows_by_routine(whole);
    g_autofree struct spread *spreads = g_new0(struct spread, profile->routines->len + 1);
    double routines_ns = 0, idle_ns = 0;

    for (guint i = 0; i < profile->routines->len; i++) {
        spreads[i].role = role_of(((const struct routine *)profile->routines->pdata[i])->name);
        routines_ns += rows[i] && spreads[i].role == ROLE_ROUTINE ? rows[i]->run_self.ns : 0;
        idle_ns += rows[i] && spreads[i].role == ROLE_WAIT ? rows[i]->run_self.ns : 0;
    }
    for (guint i = 0; i < profile->processes->len; i++)
        add_callees(spreads, profile->processes->pdata[i]);
    for (guint i = 0; i < profile->processes->len; i++)
        add_threads(spreads, whole, profile->processes->pdata[i]);
    for (guint i = 0; i < profile->routines->len; i++) {
        const struct routine *routine = profile->routines->pdata[i];

        /* A thread at a barrier runs tasks, and that is no wait. */
        spreads[i].waiting_s = fmin(spreads[i].waiting_s, idle_ns / SECOND);
        if (rows[i] && spreads[i].role == ROLE_ROUTINE)
            add_workers(&spreads[i], whole, rows[i], routines_ns);
        if (rows[i] && spreads[i].role <= ROLE_REGION)
            add_point(parts, spreads[i].role == ROLE_REGION ? PART_REGION : PART_ROUTINE,
                      routine->name, profile->libraries->pdata[routine->library],
                      point_of(&spreads[i], rows[i], threads));
    }
    add_remainders(parts, whole, spreads, threads);
}

const struct part_point *part__at(const struct part *part, unsigned threads)
{
    for (guint i = 0; i < part->points->len; i++)
        if (g_array_index(part->points, struct part_point, i).threads == threads)
            return &g_array_index(part->points, struct part_point, i);
    return NULL;
}

/* NAN unless it is a figure, since two bounds give no bound. */
static double time_at(const struct part *part, unsigned threads, enum quality *quality)
{
    const struct part_point *point = part__at(part, threads);

    if (!point || !is_figure(point->time))
        return NAN;
    *quality = MAX(*quality, point->time.quality);
    return point->time.value;
}

struct quantity part__speedup(const struct part *part, unsigned threads)
{
    enum quality quality = QUALITY_EXACT;
    double alone = time_at(part, 1, &quality), shared = time_at(part, threads, &quality);

    return quantity__of(alone / shared, UNIT_NUMBER, quality);
}

struct quantity part__lost(const struct part *part, unsigned threads)
{
    enum quality quality = QUALITY_EXACT;
    double alone = time_at(part, 1, &quality), shared = time_at(part, threads, &quality);

    return quantity__of(shared - alone / threads, UNIT_SECONDS, quality);
}

static double longest_time(const struct part *part)
{
    double longest = 0;

    for (guint i = 0; i < part->points->len; i++)
        longest = fmax(longest, g_array_index(part->points, struct part_point, i).time.value);
    return longest;
}

static int worst_first(gconstpointer left, gconstpointer right, void *threads)
{
    const struct part *a = *(struct part *const *)left, *b = *(struct part *const *)right;
    double more = quantity__extent(part__lost(b, *(unsigned *)threads)) -
                  quantity__extent(part__lost(a, *(unsigned *)threads));

    return ORDER(more, 0) ?: ORDER(longest_time(b), longest_time(a));
}

void parts__sort(GPtrArray *parts, unsigned threads)
{
    g_ptr_array_sort_with_data(parts, worst_first, &threads);
}
