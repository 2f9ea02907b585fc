#include "capture/collect.h"

#include "base/clock.h"
#include "capture/callers.h"
#include "capture/mpi.h"
#include "capture/notes.h"
#include "capture/tracer.h"
#include "profile/amount.h"
#include "timing.h"

#include <bpf/bpf.h>

/* Past the first, brief threads and processes are folded together; past the second, all are. */
#define MANY_ENTRIES 15000
#define TOO_MANY_ENTRIES 300000
/* A record that goes into every snapshot is copied again and again. */
#define MOST_SHOWN_THREADS 256
#define BRIEF_NS (2 * SECOND)

void collect__peek(const struct kernel *kernel, const struct thread_summary *thread,
                   row_visitor *visit, void *context)
{
    struct row row;

    for (uint32_t routine = thread->last_row; routine; routine = row.previous) {
        uint64_t key = ROW_KEY(thread->id, routine);

        if (bpf_map_lookup_elem(kernel->maps.rows, &key, &row))
            return;
        visit(context, routine, &row);
    }
}

struct tally *collect__tally(struct collector *collector, struct thread *thread,
                             struct target_routine *routine)
{
    routine->has_tally = routine->family->has_tally = true;
    return thread__tally(thread, routine__index(routine, collector->profile));
}

static struct tally tally_of(const struct row *row)
{
    struct tally tally = {
        .calls = row->calls,
        .library_calls = row->nested_calls,
        .unplaced_calls = row->unplaced_calls,
        .timed_calls = row->timed_calls,
        .in_progress = row->in_progress,
        .missed_calls = row->missed_calls,
        .sampled_calls = row->sampled_calls,
        .total_ns = row->total_ns,
        .self_ns = row->self_ns,
        .min_ns = row->min_ns,
        .max_ns = row->max_ns,
        .overhead_ns = row->cost_ns,
        .correction_ns = row->correction_ns,
    };

    memcpy(tally.histogram, row->histogram, sizeof(tally.histogram));
    return tally;
}

static void doubt_count(struct collector *collector, struct process *record,
                        const struct target_routine *routine)
{
    struct gap gap = {.library = profile__library(collector->profile, routine->file->path),
                      .routine = routine__index(routine, collector->profile),
                      .reason = GAP_UNPROBED};

    process__add_gap(record, &gap);
    notes__add(collector->run,
               "%s starts with a loop and may leave by a tail call, so some of its calls may have "
               "been taken for turns of that loop.",
               routine->plan->name);
}

static void take_row(void *context, uint32_t number, const struct row *row)
{
    struct harvest *harvest = context;
    struct target_routine *routine = catalog__routine(harvest->collector->catalog, number);
    __u64 key = ROW_KEY(harvest->summary->id, number);

    if (!harvest->goes_on)
        bpf_map_delete_elem(harvest->collector->kernel->maps.rows, &key);
    if (!harvest->process || !routine || !row->calls)
        return;

    if (row->doubtful_turns)
        doubt_count(harvest->collector, harvest->record, routine);

    struct tally part = tally_of(row);
    harvest->thread = process__thread(harvest->record, harvest->summary->id.tid);
    callers__take_row(harvest, routine, row, &part);
    tally__add(collect__tally(harvest->collector, harvest->thread, routine), &part);
}

static bool made_own_calls(const struct thread *thread)
{
    for (unsigned i = 0; i < thread->tallies->len; i++) {
        const struct tally *tally = &g_array_index(thread->tallies, struct tally, i);

        if (tally->calls > tally->library_calls)
            return true;
    }
    return false;
}

static bool should_fold(const struct collector *collector, uint64_t lived_ns)
{
    return collector->entries > (lived_ns < BRIEF_NS ? MANY_ENTRIES : TOO_MANY_ENTRIES);
}

static uint64_t run_time(const struct harvest *harvest, uint64_t end_ns)
{
    const struct thread_summary *summary = harvest->summary;
    struct tracked *process = harvest->process;
    uint64_t start_ns = MAX(summary->start_ns, harvest->collector->kernel->control->start_ns);
    uint64_t ours_ns = summary->cost_ns + summary->sample_cost_ns;

    /* The kernel's start time is from before any exec. */
    start_ns = MAX(start_ns, process->image_ns);
    if ((int)summary->id.tid == process->pid && !harvest->goes_on) {
        ours_ns += process->held_ns - process->held_credited_ns;
        process->held_credited_ns = process->held_ns;
    }
    return amount__less(end_ns, start_ns + ours_ns);
}

/* Returns the thread's record, if it has anything to show. */
static struct thread *reap(struct harvest *harvest, uint64_t end_ns)
{
    const struct thread_summary *summary = harvest->summary;
    struct tracked *process = harvest->process;
    void *tid = GINT_TO_POINTER(summary->id.tid), *in_program = NULL;

    collect__peek(harvest->collector->kernel, summary, take_row, harvest);
    callers__collect_thread(harvest);
    mpi__collect_thread(harvest->collector->mpi, harvest);
    tracer__collect_thread(harvest->collector->tracer, harvest);
    if (!process)
        return NULL;
    harvest->record->overhead_ns += summary->cost_ns + summary->sample_cost_ns;
    if (!g_hash_table_lookup_extended(process->sampled, tid, NULL, &in_program) && !harvest->thread)
        return NULL;

    struct thread *thread = process__thread(harvest->record, summary->id.tid);
    thread->run_ns += run_time(harvest, end_ns);
    thread->worker = thread->tid != process->pid && !in_program && !made_own_calls(thread);
    return thread;
}

void collect__thread(struct collector *collector, struct tracked *process,
                     const struct thread_summary *summary, uint64_t end_ns)
{
    struct thread *thread =
        reap(&(struct harvest){collector, process, process ? process->record : NULL, false, summary,
                               NULL},
             end_ns);

    if (!process)
        collector->run->costs.outside_ns += summary->cost_ns;
    if (!thread)
        return;
    g_hash_table_remove(process->sampled, GINT_TO_POINTER(thread->tid));
    if (thread->tid != process->pid &&
        (should_fold(collector, thread->run_ns) ||
         (process->shown && process->record->threads->len > MOST_SHOWN_THREADS)))
        process__fold_thread(process->record, thread);
    else
        collector->entries += 1 + thread->tallies->len;
}

void collect__copy_thread(struct collector *collector, struct tracked *process,
                          struct process *copy, const struct thread_summary *summary,
                          uint64_t now_ns)
{
    reap(&(struct harvest){collector, process, copy, true, summary, NULL}, now_ns);
}

void collect__peek_open_calls(const struct kernel *kernel, struct thread_state *thread,
                              uint64_t end_ns, row_visitor *visit, void *context)
{
    uint64_t callees_ns = 0;

    for (uint32_t depth = MIN(thread->depth, MAX_FRAMES); depth > 0; depth--) {
        struct frame *frame = &thread->frames[depth - 1];
        __u64 until_ns = MAX(end_ns, frame->start_ns);
        struct row row = {.caller = {frame->return_address, depth > 1 ? frame[-1].routine : 0, 0}};

        callees_ns = frame->callees_ns += callees_ns;
        if (!(frame->flags & FRAME_TIMED))
            continue;

        enum call_end end =
            cut_call(kernel__cut(kernel, frame->routine, frame->sheddings),
                     kernel__cut(kernel, 0, frame->stops),
                     frame->flags & FRAME_LEFT ? CALL_ABANDONED : CALL_IN_PROGRESS, &until_ns);
        callees_ns =
            row_add_call(&row, frame, end, MAX(until_ns, frame->start_ns), thread->summary.cost_ns);
        visit(context, frame->routine, &row);
    }
}

static void take_open_call(void *context, uint32_t number, const struct row *row)
{
    struct harvest *harvest = context;
    struct target_routine *routine = catalog__routine(harvest->collector->catalog, number);
    struct tally part = tally_of(row);

    if (!routine)
        return;
    harvest->thread = process__thread(harvest->record, harvest->summary->id.tid);
    tally__add(collect__tally(harvest->collector, harvest->thread, routine), &part);
    callers__take_open_call(harvest, routine, row);
}

void collect__open_calls(struct collector *collector, struct tracked *process,
                         struct process *record, struct thread_state *thread, uint64_t end_ns)
{
    struct harvest harvest = {collector, process, record, true, &thread->summary, NULL};

    collect__peek_open_calls(collector->kernel, thread, end_ns, take_open_call, &harvest);
}

void collect__strays(struct collector *collector)
{
    int rows = collector->kernel->maps.rows;
    struct process *record = process__new(0);
    uint64_t key;
    struct row row;

    while (!bpf_map_get_next_key(rows, NULL, &key) && !bpf_map_lookup_elem(rows, &key, &row) &&
           !bpf_map_delete_elem(rows, &key)) {
        struct target_routine *routine = catalog__routine(collector->catalog, ROUTINE_OF_ROW(key));
        struct tally part = tally_of(&row);

        part.unplaced_calls = part.calls - part.library_calls;
        if (routine && row.calls)
            tally__add(collect__tally(collector, process__thread(record, 0), routine), &part);
    }
    record->comm = g_strdup("");
    record->host = g_strdup(collector->run->host);
    if (record->threads->len)
        profile__fold_process(collector->profile, record);
    else
        process__free(record);
}

static bool only_led_to_exec(const struct tracked *process)
{
    return tracked__is_in_exec(process) && !process->shown && !process->record->threads->len &&
           !process->record->gaps->len;
}

void collect__process(struct collector *collector, struct tracked *process, uint64_t end_ns)
{
    mpi__collect_process(collector->mpi,
                         &(struct harvest){collector, process, process->record, false, NULL, NULL});
    tracer__forget(collector->tracer, process->pid);

    /* The first two are shells and launchers, which had nothing to do with the targets. */
    if (!tracked__has_news(process) || only_led_to_exec(process) || process->excluded) {
        g_clear_pointer(&process->record, process__free);
        return;
    }

    struct process *record =
        tracked__own_paths(process, g_steal_pointer(&process->record), collector->profile);
    struct fixed_costs *costs = &collector->run->costs;
    costs->delay_ns = MAX(costs->delay_ns, process->held_ns);
    collector->on_record(collector->context, process, record);
    if (!process->shown && !record->trace && should_fold(collector, end_ns - process->start_ns)) {
        profile__fold_process(collector->profile, record);
    } else {
        g_ptr_array_add(collector->profile->processes, record);
        collector->entries++;
    }
}
