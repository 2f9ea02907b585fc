#include "capture/live.h"

#include "base/clock.h"
#include "capture/callers.h"
#include "capture/ending.h"
#include "capture/identity.h"
#include "capture/mpi.h"
#include "capture/records.h"
#include "capture/strays.h"

#include <bpf/bpf.h>

/* For this long after a loss of events, the threads of processes that we missed may still end. */
#define STRAYS_NS (5 * SECOND)
#define NAMES_WAIT_NS (5 * MILLISECOND)
#define MOST_SCHEDULED_JOBS 30000

struct live {
    struct scope *scope;
    GHashTable *scheduled; /* for the next snapshot */
    GHashTable *strays;    /* found at the last snapshot, or NULL */
    /* While a snapshot is being made: */
    GHashTable *copies; /* pid -> struct process */
    GHashTable *left_calls;
    uint64_t now_ns;
};

struct live *live__new(struct scope *scope)
{
    struct live *live = g_new0(struct live, 1);

    live->scope = scope;
    live->copies = g_hash_table_new(NULL, NULL);
    live->scheduled = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    return live;
}

void live__free(struct live *live)
{
    if (!live)
        return;
    g_hash_table_unref(live->copies);
    g_hash_table_unref(live->scheduled);
    g_clear_pointer(&live->strays, g_hash_table_unref);
    g_free(live);
}

void live__on_record(struct live *live, const struct tracked *process)
{
    if (process->membership.job && g_hash_table_size(live->scheduled) < MOST_SCHEDULED_JOBS)
        g_hash_table_add(live->scheduled, g_strdup(process->membership.job));
}

static void copy_record(struct live *live, struct tracked *process)
{
    struct scope *scope = live->scope;
    struct profile *profile = scope->collector.profile;
    struct process_state state = {0};

    bpf_map_lookup_elem(scope->collector.kernel->maps.processes, &process->pid, &state);

    struct process *copy = process__copy(process->record, profile, profile);
    copy->running = process->shown = true;
    records__complete(scope, process, &state, copy, live->now_ns);
    live__on_record(live, process);
    g_hash_table_insert(live->copies, GINT_TO_POINTER(process->pid), copy);
}

static struct process *copy_for(const struct live *live, const struct thread_summary *thread)
{
    return thread->in_scope ? g_hash_table_lookup(live->copies, GINT_TO_POINTER(thread->id.pid))
                            : NULL;
}

static void copy_rows(void *context, struct thread_state *thread)
{
    struct live *live = context;
    struct process *copy = copy_for(live, &thread->summary);

    if (copy)
        collect__copy_thread(&live->scope->collector, scope__find(live->scope, copy->pid), copy,
                             &thread->summary, live->now_ns);
}

static void copy_open_calls(void *context, struct thread_state *thread)
{
    struct live *live = context;
    struct process *copy = copy_for(live, &thread->summary);

    if (!copy)
        return;
    ending__mark_left_calls(live->left_calls, thread);
    for (uint32_t i = 0; i < MIN(thread->depth, MAX_FRAMES); i++)
        if (thread->frames[i].start_ns > live->now_ns)
            thread->depth = i;
    collect__open_calls(&live->scope->collector, scope__find(live->scope, thread->summary.id.pid),
                        copy, thread, live->now_ns);
}

static void finish_copy(struct collector *collector, struct tracked *process, struct process *copy)
{
    mpi__collect_process(collector->mpi,
                         &(struct harvest){collector, process, copy, true, NULL, NULL});
    process->shown_working |= copy->threads->len > 0;
    g_ptr_array_add(collector->profile->processes,
                    tracked__own_paths(process, copy, collector->profile));
}

/* Rows are read before open calls, so that a call that returns in between is missed until the next
 * snapshot, and not counted twice. */
static void copy_running(struct live *live, struct snapshot *snapshot)
{
    struct scope *scope = live->scope;
    struct collector *collector = &scope->collector;
    GHashTableIter each;
    void *pid, *value;

    collector->entries = 0;
    g_hash_table_iter_init(&each, scope->processes);
    while (g_hash_table_iter_next(&each, NULL, &value)) {
        struct tracked *process = value;

        if (!process->labelled && !tracked__is_in_exec(process)) {
            identity__update(scope, process);
            process->labelled = !process->uses->len || process->labelled;
        }

        const char *job = process->membership.job ?: process->claimed_job;
        if (job && !process->excluded)
            snapshot__add_job(snapshot, job,
                              process->membership.job ? EVERY_USER : process->record->uid);
        collector->entries += process->record->threads->len;
        if (!process->excluded && tracked__has_news(process) && process->record->uid >= 0)
            copy_record(live, process);
    }
    kernel__each_thread(collector->kernel, copy_rows, live);
    live->left_calls = ending__find_left_calls(scope);
    kernel__each_thread(collector->kernel, copy_open_calls, live);
    g_hash_table_unref(live->left_calls);

    g_hash_table_iter_init(&each, live->copies);
    while (g_hash_table_iter_next(&each, &pid, &value))
        finish_copy(collector, scope__find(scope, GPOINTER_TO_INT(pid)), value);
    g_hash_table_remove_all(live->copies);
}

/* Drops the names that only ended processes used, or months of jobs would pile them up. The profile
 * stays where it is, since all parts of the capture point to it. */
static void forget_names(struct scope *scope)
{
    struct profile *all = scope->collector.profile, *fresh = profile__new();
    GHashTableIter each;

    g_hash_table_iter_init(&each, scope->processes);
    for (void *value; g_hash_table_iter_next(&each, NULL, &value);) {
        struct tracked *process = value;
        struct process *old = process->record;

        if (old->threads->len || old->gaps->len || process->uses->len) {
            process->record = process__copy(old, all, fresh);
            process__free(old);
        }
    }

    struct profile stale = *all;
    *all = *fresh;
    all->runs = stale.runs;
    stale.runs = fresh->runs;
    *fresh = stale;
    profile__free(fresh);
}

/* Their calls are lost, which the gaps of their processes say. */
static void clear_strays(struct live *live)
{
    struct kernel *kernel = live->scope->collector.kernel;

    if (live->strays)
        strays__remove(kernel, live->strays);
    g_clear_pointer(&live->strays, g_hash_table_unref);
    if (live->scope->lost_events_ns + STRAYS_NS > live->now_ns && live->scope->lost_events_ns)
        live->strays = strays__find(kernel);
}

struct snapshot *live__snapshot(struct live *live)
{
    struct scope *scope = live->scope;
    struct collector *collector = &scope->collector;
    struct profile *all = collector->profile;
    struct snapshot *snapshot = snapshot__new(profile__new());

    clear_strays(live);
    live->now_ns = clock__now();
    copy_running(live, snapshot);

    GHashTable *empty = snapshot->scheduled;
    snapshot->scheduled = live->scheduled;
    live->scheduled = empty;
    outages__tidy(scope->outages, scope->shed_families);
    identity__name_users(all, clock__now() + NAMES_WAIT_NS);
    callers__resolve(collector->callers, all, false);
    run__copy(collector->run, all, snapshot->profile)->wall_ns =
        live->now_ns - collector->kernel->control->start_ns;
    for (unsigned i = 0; i < all->processes->len; i++)
        g_ptr_array_add(snapshot->profile->processes,
                        process__copy(all->processes->pdata[i], all, snapshot->profile));
    forget_names(scope);
    g_ptr_array_set_size(collector->run->notes, 0);
    return snapshot;
}
