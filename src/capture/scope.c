#include "capture/scope.h"

#include "base/clock.h"
#include "capture/callers.h"
#include "capture/identity.h"
#include "capture/mappings.h"
#include "capture/mpi.h"
#include "capture/records.h"
#include "capture/usage.h"

#include <bpf/bpf.h>
#include <unistd.h>

/* News is never older than this when it is read. */
#define NEWS_DELAY_NS (SECOND / 2)

struct tracked *scope__find(const struct scope *scope, int pid)
{
    return g_hash_table_lookup(scope->processes, GINT_TO_POINTER(pid));
}

static struct file *locate(void *scope, int pid, uint64_t address, uint64_t *offset)
{
    const struct tracked *process = scope__find(scope, pid);

    return process ? tracked__locate(process, address, offset) : NULL;
}

static void free_process(void *pointer)
{
    struct tracked *process = pointer;

    g_clear_pointer(&process->record, process__free);
    tracked__free(process);
}

struct scope *scope__new(const struct collector *collector, enum returns returns)
{
    struct scope *scope = g_new0(struct scope, 1);

    scope->collector = *collector;
    scope->collector.mpi = mpi__new(&scope->collector);
    scope->collector.callers = callers__new(&scope->collector);
    scope->processes = g_hash_table_new_full(NULL, NULL, NULL, free_process);
    scope->changed = g_hash_table_new(NULL, NULL);
    scope->postponed = g_hash_table_new(NULL, NULL);
    scope->probes =
        probes__new(collector->kernel, collector->catalog, returns, collector->run, locate, scope);
    scope->outages = outages__new(collector->profile, scope->processes);
    scope->shed_families = g_ptr_array_new();
    return scope;
}

void scope__free(struct scope *scope)
{
    if (!scope)
        return;
    probes__free(scope->probes);
    mpi__free(scope->collector.mpi);
    callers__free(scope->collector.callers);
    outages__free(scope->outages);
    node__free(scope->node);
    g_ptr_array_unref(scope->shed_families);
    g_hash_table_unref(scope->postponed);
    g_hash_table_unref(scope->changed);
    g_hash_table_unref(scope->processes);
    g_free(scope);
}

static void mark_changed(struct scope *scope, struct tracked *process)
{
    process->vetting = CODE_CHANGED;
    g_hash_table_add(scope->changed, process);
}

void scope__recheck(struct scope *scope, int pid)
{
    struct tracked *process = scope__find(scope, pid);

    if (process)
        mark_changed(scope, process);
}

void scope__recheck_now(struct scope *scope, int pid)
{
    struct tracked *process = scope__find(scope, pid);

    if (!process)
        return;
    process->asked = true;
    mark_changed(scope, process);
}

void scope__recheck_postponed(struct scope *scope)
{
    GHashTableIter each;

    g_hash_table_iter_init(&each, scope->postponed);
    for (void *process; g_hash_table_iter_next(&each, &process, NULL);)
        mark_changed(scope, process);
    g_hash_table_remove_all(scope->postponed);
}

static struct tracked *track(struct scope *scope, int pid, uint64_t start_ns)
{
    struct tracked *process = tracked__new(pid, start_ns);

    g_hash_table_insert(scope->processes, GINT_TO_POINTER(pid), process);
    return process;
}

void scope__label(struct scope *scope, struct tracked *process)
{
    identity__update(scope, process);
    if (scope->node)
        node__judge(scope->node, process);
}

bool scope__is_batching(const struct scope *scope)
{
    const struct control *control = scope->collector.kernel->control;

    return control->batching && !control->has_exclusions;
}

void scope__label_soon(struct scope *scope, struct tracked *process)
{
    if (!scope__is_batching(scope))
        scope__label(scope, process);
    else if (process->labelled)
        identity__update(scope, process);
}

static bool add_running(struct scope *scope, int pid, uint64_t since_ns)
{
    int map = scope->collector.kernel->maps.processes;
    if (scope__find(scope, pid))
        return true;

    struct process_state state = {.uid = proc__status(pid, "Uid")};
    bpf_map_update_elem(map, &pid, &state, BPF_NOEXIST);

    /* If it is alive now, its exit will be seen. */
    if (bpf_map_lookup_elem(map, &pid, &state) || !proc__live_thread(pid)) {
        bpf_map_delete_elem(map, &pid);
        return false;
    }

    struct tracked *process = track(scope, pid, clock__now());
    process->execs = state.execs;
    process->uid = state.uid;
    if (scope->node)
        node__locate(scope->node, pid, &process->membership);
    mappings__read(scope, process, since_ns);
    return true;
}

bool scope__add_tree(struct scope *scope, int pid, GError **error)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);

    if (!add_running(scope, pid, clock__now()))
        return error__fail(error, "no such process: %d has ended", pid);
    g_hash_table_add(seen, GINT_TO_POINTER(pid));

    /* The kernel adds the later children of each process that is in, so this comes to an end. */
    for (bool grew = true; grew;) {
        g_autoptr(GArray) children = proc__new_children(seen);

        grew = false;
        for (unsigned i = 0; i < children->len; i++) {
            int child = g_array_index(children, int, i);
            struct process_state state;

            if (child == getpid() ||
                !bpf_map_lookup_elem(scope->collector.kernel->maps.processes, &child, &state))
                continue;
            add_running(scope, child, clock__now());
            grew |= g_hash_table_add(seen, GINT_TO_POINTER(child));
        }
    }
    return true;
}

bool scope__add_node(struct scope *scope, const struct node_scope *node, GError **error)
{
    if (!(scope->node = node__new(scope->collector.kernel, node, error)))
        return false;

    /* A child that is born after its parent was listed is admitted by the BPF programs. */
    g_autoptr(GArray) pids = proc__all();
    for (unsigned i = 0; i < pids->len; i++) {
        int pid = g_array_index(pids, int, i);
        struct membership membership = {0};

        if (pid != getpid() && node__locate(scope->node, pid, &membership) &&
            !add_running(scope, pid, clock__now()) && proc__live_thread(pid))
            scope->collector.kernel->control->lost_processes++;
        g_free(membership.job);
    }
    return true;
}

static void on_move(struct scope *scope, struct tracked *process, const struct change *change)
{
    bool was_excluded = process->excluded;

    membership__move(&process->membership, change->hierarchy, change->text);
    if (!process->membership.job && !was_excluded)
        return;
    /* What it has been shown to have done cannot move to another job. */
    if ((process->uses->len && !process->shown_working) || was_excluded)
        scope__label(scope, process);
    if (was_excluded && !process->excluded)
        mappings__read(scope, process, change->time_ns);
}

void scope__add_command(struct scope *scope, int pid)
{
    struct process_state state = {.before_exec = true};

    bpf_map_update_elem(scope->collector.kernel->maps.processes, &pid, &state, BPF_ANY);
    track(scope, pid, clock__now());
}

void scope__on_change(struct scope *scope, const struct change *change)
{
    struct tracked *process = change->kind == CHANGE_LOST ? NULL : scope__find(scope, change->pid);

    if (change->kind == CHANGE_LOST) {
        scope->lost_records_ns = clock__now();
        scope__resynchronize(scope);
    }
    if (!process)
        return;
    if (change->kind == CHANGE_MAPPED) {
        mappings__add(scope, process, change->tid, &change->mapping, change->time_ns, true);
        return;
    }
    if (change->kind == CHANGE_MOVED) {
        on_move(scope, process, change);
        return;
    }
    if (change->kind == CHANGE_ENVIRONMENT) {
        if (identity__add_piece(process, change))
            scope__label_soon(scope, process);
        return;
    }
    if (change->kind == CHANGE_EXEC) {
        process->exec_ns = change->time_ns;
        process->has_trampoline = process->has_executable = false;
        for (unsigned i = 0; i < process->uses->len; i++)
            g_array_index(process->uses, struct use, i).loading = false;
    }
    if (change->tid == change->pid)
        tracked__name(process, g_strdup(change->text), NULL);
}

static void finish_process(struct scope *scope, struct tracked *process,
                           const struct process_state *state, uint64_t end_ns)
{
    records__close(scope, process, state, end_ns);
    probes__forget_process(scope->probes, process->pid);
    /* It may have ended, and the BPF side have cleared its entries, before we wrote them. */
    if (process->in_maps && process->exited) {
        bpf_map_delete_elem(scope->collector.kernel->maps.grants, &process->pid);
        bpf_map_delete_elem(scope->collector.kernel->maps.standings, &process->pid);
    }
    g_hash_table_remove(scope->postponed, process);
    g_hash_table_remove(scope->changed, process);
    g_hash_table_remove(scope->processes, GINT_TO_POINTER(process->pid));
}

static void on_fork(struct scope *scope, const struct event *event)
{
    struct tracked *parent = scope__find(scope, event->parent);
    struct tracked *child = scope__find(scope, event->pid);

    if (child && child->start_ns > event->time_ns)
        return; /* it was found in /proc first */
    if (child)
        finish_process(scope, child, &child->last_state, event->time_ns);
    child = track(scope, event->pid, event->time_ns);
    child->uid = event->uid;
    if (parent)
        tracked__inherit(child, parent);
    if (scope->node && (!parent || event->in_other_cgroup))
        node__locate(scope->node, child->pid, &child->membership);
    if (!parent) {
        mappings__read(scope, child, event->time_ns);
        return;
    }
    mappings__want_probes(scope, child);
    mark_changed(scope, child);
}

/* On a node, work goes by job, user and executable, and an exec can change all three. */
static void start_new_record(struct scope *scope, struct tracked *process, const struct event *exec)
{
    bool has_past = process->excluded || process->record->threads->len;

    for (unsigned i = 0; i < process->uses->len; i++)
        has_past |= g_array_index(process->uses, struct use, i).since_ns < process->exec_ns;
    if (!has_past)
        return;
    records__close(scope, process, &exec->process, exec->time_ns);
    tracked__restart(process, exec->time_ns);
}

static void on_exec(struct scope *scope, struct tracked *process, const struct event *event)
{
    /* One that was found in /proc after this exec has nothing from before it. */
    if (scope->node && process->start_ns < event->time_ns)
        start_new_record(scope, process, event);
    process->execs = event->process.execs;
    process->uid = event->process.uid;
    tracked__finish_exec(process);
    mark_changed(scope, process);
    if (!scope->node || !process->uses->len)
        return;
    scope__label_soon(scope, process);
    mappings__want_probes(scope, process);
}

void scope__on_event(struct scope *scope, const struct event *event)
{
    struct tracked *process = scope__find(scope, event->pid);

    if (event->kind == EVENT_FORK) {
        on_fork(scope, event);
    } else if (event->kind == EVENT_THREAD_END) {
        /* The rows of a process whose fork went unreported are left for collect__strays. */
        if (process || !event->thread.in_scope)
            collect__thread(&scope->collector, event->thread.in_scope ? process : NULL,
                            &event->thread, event->time_ns);
        if (process)
            process->ended_threads += event->thread.in_scope;
    } else if (process && event->kind == EVENT_EXEC) {
        on_exec(scope, process, event);
    } else if (process && event->kind == EVENT_EXIT) {
        process->exited = true;
        process->last_state = event->process;
        process->missed_since_ns = event->time_ns;
    }
    if (event->kind != EVENT_FORK && process && process->exited &&
        process->ended_threads >= process->last_state.threads)
        finish_process(scope, process, &process->last_state, event->time_ns);
}

void scope__resynchronize(struct scope *scope)
{
    int map = scope->collector.kernel->maps.processes;
    g_autoptr(GList) known = g_hash_table_get_values(scope->processes);
    struct process_state state;
    uint32_t pid;

    for (GList *item = known; item; item = item->next) {
        struct tracked *process = item->data;

        if (!bpf_map_lookup_elem(map, &process->pid, &state)) {
            process->execs = state.execs;
            mappings__read(scope, process, MAX(process->start_ns, process->exec_ns));
        } else if (!process->missed_since_ns) {
            process->missed_since_ns = clock__now(); /* the news of its exit may be on its way */
        } else if (clock__now() > process->missed_since_ns + NEWS_DELAY_NS) {
            finish_process(scope, process, &process->last_state, process->missed_since_ns);
        }
    }
    for (void *from = NULL; !bpf_map_get_next_key(map, from, &pid); from = &pid)
        add_running(scope, pid, clock__now() - NEWS_DELAY_NS);
}

static gboolean seems_gone(void *pid, void *process, void *unused)
{
    (void)pid;
    (void)unused;
    return ((struct tracked *)process)->missed_since_ns != 0;
}

bool scope__has_doubts(const struct scope *scope)
{
    return g_hash_table_find(scope->processes, seems_gone, NULL);
}

void scope__finish(struct scope *scope, uint64_t end_ns)
{
    g_autoptr(GList) left = g_hash_table_get_values(scope->processes);

    for (GList *item = left; item; item = item->next) {
        struct tracked *process = item->data;
        struct process_state state = process->last_state;

        bpf_map_lookup_elem(scope->collector.kernel->maps.processes, &process->pid, &state);
        if (process->uses->len)
            usage__of_running(process, &state);
        finish_process(scope, process, &state, end_ns);
    }
}
