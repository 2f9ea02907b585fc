#include "top/rows.h"

#include "base/order.h"
#include "profile/amount.h"

#include <string.h>

const char *const view_names[VIEWS + 1] = {"job", "process", "routine"};
const char *const sort_names[SORTS + 1] = {"cores", "gflops", "rate", "time", "calls", "name"};

/* Some entries, summed up. */
struct group {
    const struct history *history;
    const GPtrArray *entries;
    struct summary *spans[SPANS];
    GHashTable *recent; /* routine -> its struct routine_summary of the interval */
};

struct summary *rows__summary(const struct history *history, const GPtrArray *entries,
                              enum span span)
{
    GPtrArray *processes = history->names->processes;

    /* The processes are only lent: a summary needs no more than the names once it is made. */
    for (guint i = 0; i < entries->len; i++)
        g_ptr_array_add(processes, ((struct entry *)entries->pdata[i])->spans[span]);

    struct summary *summary = summary__of_profile(history->names);
    g_free(g_ptr_array_steal(processes, NULL));
    return summary;
}

static struct group sum_up(const struct history *history, const GPtrArray *entries)
{
    struct group group = {history, entries, {NULL}, g_hash_table_new(NULL, NULL)};

    for (enum span span = 0; span < SPANS; span++)
        group.spans[span] = rows__summary(history, entries, span);
    for (guint i = 0; i < group.spans[SPAN_INTERVAL]->routines->len; i++) {
        struct routine_summary *routine = group.spans[SPAN_INTERVAL]->routines->pdata[i];

        g_hash_table_insert(group.recent, GUINT_TO_POINTER(routine->tally.routine), routine);
    }
    return group;
}

static void clear_group(struct group *group)
{
    for (enum span span = 0; span < SPANS; span++)
        summary__free(group->spans[span]);
    g_hash_table_unref(group->recent);
}

static bool was_open(const struct group *group, uint32_t routine)
{
    for (guint i = 0; i < group->entries->len; i++)
        if (g_hash_table_contains(((struct entry *)group->entries->pdata[i])->open,
                                  GUINT_TO_POINTER(routine)))
            return true;
    return false;
}

static struct activity activity_of(const struct routine_summary *routine)
{
    struct activity activity = {routine->tally.calls,
                                routine->complete,
                                routine->self,
                                routine->total,
                                {0, QUALITY_UNKNOWN}};

    if (routine->tally.calls || routine->tally.flops > 0)
        activity.flops = work__of_routine(routine).flops;
    else if (routine->complete)
        activity.flops.quality = QUALITY_EXACT;
    return activity;
}

/* Nothing was seen, which means as much as the gaps allow. */
static struct activity idleness(const struct summary *summary, uint32_t routine)
{
    enum coverage coverage = gaps__of_routine(summary->gaps, routine);
    struct routine_summary none = {.complete = coverage == COVERAGE_FULL};

    if (!none.complete)
        none.self = figure__self(&none.tally, (struct conditions){coverage, summary->sample_ns});
    return activity_of(&none);
}

/* Flops count when a call returns, and its time so far may yet be taken back. */
static void allow_for_open_call(struct activity *activity)
{
    activity->time.quality = MAX(activity->time.quality, QUALITY_ESTIMATE);
    activity->flops.quality = activity->flops.value > 0
                                  ? MAX(activity->flops.quality, QUALITY_ESTIMATE)
                                  : QUALITY_UNKNOWN;
}

static void measure_routine(const struct group *group, const struct routine_summary *whole,
                            struct activity *spans)
{
    uint32_t index = whole->tally.routine;
    const struct routine_summary *recent =
        g_hash_table_lookup(group->recent, GUINT_TO_POINTER(index));

    spans[SPAN_WHOLE] = activity_of(whole);
    spans[SPAN_INTERVAL] =
        recent ? activity_of(recent) : idleness(group->spans[SPAN_INTERVAL], index);
    if (was_open(group, index))
        allow_for_open_call(&spans[SPAN_INTERVAL]);
}

static struct activity activity_in(const struct summary *summary)
{
    struct activity activity = {
        .complete = gaps__worst(summary->gaps) == COVERAGE_FULL && !summary->lost_calls,
        .time = summary->inside,
        .flops = work__flops(summary),
    };

    for (guint i = 0; i < summary->routines->len; i++)
        amount__add(&activity.calls,
                    ((struct routine_summary *)summary->routines->pdata[i])->tally.calls);
    if (activity.complete && !activity.calls && activity.flops.value <= 0)
        activity.flops = (struct measure){0, QUALITY_EXACT};
    return activity;
}

static void measure_all(const struct group *group, struct activity *spans)
{
    for (enum span span = 0; span < SPANS; span++)
        spans[span] = activity_in(group->spans[span]);
    for (guint i = 0; i < group->entries->len; i++)
        if (g_hash_table_size(((struct entry *)group->entries->pdata[i])->open))
            allow_for_open_call(&spans[SPAN_INTERVAL]);
}

static struct figure untied_in(const struct summary *summary, const char *path)
{
    for (guint i = 0; i < summary->libraries->len; i++) {
        const struct library_summary *library = summary->libraries->pdata[i];

        if (library->path == path && library->untied.ns)
            return library->untied;
    }
    return (struct figure){.quality = QUALITY_ESTIMATE};
}

static void free_row(void *pointer)
{
    g_free(((struct view_row *)pointer)->key);
    g_free(pointer);
}

/* Takes over `key`. */
static struct view_row *add_row(GPtrArray *rows, char *key)
{
    struct view_row *row = g_new0(struct view_row, 1);

    row->key = key;
    g_ptr_array_add(rows, row);
    return row;
}

static void add_routine_rows(GPtrArray *rows, const struct group *group)
{
    const struct summary *whole = group->spans[SPAN_WHOLE];

    for (guint i = 0; i < whole->routines->len; i++) {
        const struct routine_summary *routine = whole->routines->pdata[i];
        struct view_row *row = add_row(rows, g_strdup_printf("%u", routine->tally.routine));

        row->name = routine->routine->name;
        row->library = whole->profile->libraries->pdata[routine->routine->library];
        measure_routine(group, routine, row->spans);
    }
    for (guint i = 0; i < whole->libraries->len; i++) {
        const struct library_summary *library = whole->libraries->pdata[i];

        if (!library->untied.ns)
            continue;

        struct view_row *row = add_row(rows, g_strconcat("in ", library->path, NULL));
        row->library = library->path;
        for (enum span span = 0; span < SPANS; span++)
            row->spans[span].time = untied_in(group->spans[span], library->path);
    }
}

/* False if the group has not used the routine. */
static bool measure_only(const struct group *group, const char *key, struct activity *spans)
{
    g_autoptr(GPtrArray) routines = g_ptr_array_new_with_free_func(free_row);

    add_routine_rows(routines, group);
    for (guint i = 0; i < routines->len; i++) {
        const struct view_row *routine = routines->pdata[i];

        if (g_str_equal(routine->key, key)) {
            memcpy(spans, routine->spans, sizeof(routine->spans));
            return true;
        }
    }
    return false;
}

static void add_group_row(GPtrArray *rows, const char *key, const struct group *group,
                          const struct query *query)
{
    struct view_row *row = add_row(rows, g_strdup(key));
    bool shown = !query->only_recent;

    for (guint i = 0; i < group->entries->len; i++) {
        const struct entry *entry = group->entries->pdata[i];
        const struct process *process = entry->spans[SPAN_WHOLE];

        row->process = row->process ?: process;
        row->processes += process->count;
        row->running += process->running;
        shown |= entry->snapshot == group->history->snapshots;
    }
    if (query->only[VIEW_ROUTINE])
        shown &= measure_only(group, query->only[VIEW_ROUTINE], row->spans);
    else
        measure_all(group, row->spans);
    if (!shown)
        g_ptr_array_remove_index(rows, rows->len - 1);
}

/* key -> the array of its entries. All routines are found in one group. */
static GHashTable *group_entries(const struct history *history, const struct query *query)
{
    GHashTable *groups =
        g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)g_ptr_array_unref);

    for (guint i = 0; i < history->entries->len; i++) {
        struct entry *entry = history->entries->pdata[i];
        const char *keys[VIEWS] = {entry->job_key, entry->key, ""};
        GPtrArray *entries = g_hash_table_lookup(groups, keys[query->view]);

        if (!g_str_equal(query->only[VIEW_JOB] ?: entry->job_key, entry->job_key) ||
            !g_str_equal(query->only[VIEW_PROCESS] ?: entry->key, entry->key))
            continue;
        if (!entries) {
            entries = g_ptr_array_new();
            g_hash_table_insert(groups, (void *)keys[query->view], entries);
        }
        g_ptr_array_add(entries, entry);
    }
    return groups;
}

static double value_of(const struct view_row *row, enum sort sort)
{
    const struct activity *recent = &row->spans[SPAN_INTERVAL], *whole = &row->spans[SPAN_WHOLE];
    const double values[SORTS] = {
        [SORT_CORES] = (double)recent->time.ns, [SORT_GFLOPS] = recent->flops.value,
        [SORT_RATE] = (double)recent->calls,    [SORT_TIME] = (double)whole->time.ns,
        [SORT_CALLS] = (double)whole->calls,
    };

    return values[sort];
}

static int compare_values(const struct view_row *one, const struct view_row *other, enum sort sort)
{
    return ORDER(value_of(other, sort), value_of(one, sort));
}

static const char *name_of(const struct view_row *row, enum view view)
{
    if (view == VIEW_JOB)
        return row->key;
    return (view == VIEW_PROCESS ? row->process->comm : row->name) ?: "";
}

static int compare_rows(const void *left, const void *right, void *context)
{
    const struct view_row *one = *(struct view_row *const *)left,
                          *other = *(struct view_row *const *)right;
    const struct query *query = context;
    int order = compare_values(one, other, query->sort);

    if (query->sort != SORT_NAME)
        order = order
                    ?: (other->running > 0) - (one->running > 0)
                    ?: compare_values(one, other, SORT_TIME);
    order = order
                ?: strverscmp(name_of(one, query->view), name_of(other, query->view))
                ?: strverscmp(one->key, other->key);
    return query->reversed ? -order : order;
}

GPtrArray *rows__find(const struct history *history, const struct query *query)
{
    GPtrArray *rows = g_ptr_array_new_with_free_func(free_row);
    g_autoptr(GHashTable) groups = group_entries(history, query);
    GHashTableIter iterator;

    g_hash_table_iter_init(&iterator, groups);
    for (void *key, *entries; g_hash_table_iter_next(&iterator, &key, &entries);) {
        struct group group = sum_up(history, entries);

        if (query->view == VIEW_ROUTINE)
            add_routine_rows(rows, &group);
        else
            add_group_row(rows, key, &group, query);
        clear_group(&group);
    }
    g_ptr_array_sort_with_data(rows, compare_rows, (void *)query);
    return rows;
}
