#include "capture/ending.h"

#include "capture/notes.h"

#include <unistd.h>

/* A call is known by its thread and its start. */
static void *call_key(const struct thread_state *thread, const struct frame *frame)
{
    return GSIZE_TO_POINTER(frame->start_ns ^ (uint64_t)thread->summary.id.tid << 42);
}

static void check_calls(void *left_calls, struct thread_state *thread)
{
    int tid = thread->summary.id.tid;
    uint64_t sp = thread->depth ? proc__blocked_stack_pointer(tid) : 0;

    for (uint32_t i = 0; i < MIN(thread->depth, MAX_FRAMES); i++) {
        const struct frame *frame = &thread->frames[i];
        uint64_t word;

        /* The trampoline starts a page; its address is known only once a thread has needed it. */
        if (frame->slot + sizeof(word) < sp ||
            (proc__read_memory(tid, frame->slot, &word, sizeof(word)) &&
             word != frame->return_address &&
             (thread->trampoline ? word != thread->trampoline : word % getpagesize() || !word)))
            g_hash_table_add(left_calls, call_key(thread, frame));
    }
}

GHashTable *ending__find_left_calls(const struct scope *scope)
{
    GHashTable *left_calls = g_hash_table_new(NULL, NULL);

    kernel__each_thread(scope->collector.kernel, check_calls, left_calls);
    return left_calls;
}

struct last_round {
    struct scope *scope;
    GHashTable *left_calls;
    uint64_t end_ns;
};

void ending__mark_left_calls(GHashTable *left_calls, struct thread_state *thread)
{
    for (uint32_t i = 0; i < MIN(thread->depth, MAX_FRAMES); i++)
        if (g_hash_table_contains(left_calls, call_key(thread, &thread->frames[i])))
            thread->frames[i].flags |= FRAME_LEFT;
}

static void collect_live_thread(void *context, struct thread_state *thread)
{
    const struct last_round *round = context;
    const struct thread_summary *summary = &thread->summary;
    struct tracked *process = summary->in_scope ? scope__find(round->scope, summary->id.pid) : NULL;

    ending__mark_left_calls(round->left_calls, thread);
    if (process)
        collect__open_calls(&round->scope->collector, process, process->record, thread,
                            round->end_ns);
    if (process || !summary->in_scope)
        collect__thread(&round->scope->collector, process, summary, round->end_ns);
}

static void add_gap_to_all(const struct scope *scope, uint64_t end_ns)
{
    const GPtrArray *records = scope->collector.profile->processes;
    struct gap gap = {PROFILE_NONE, PROFILE_NONE, GAP_TABLE_FULL, false, 0, 0};

    for (unsigned i = 0; i < records->len; i++)
        outages__add(scope->outages, records->pdata[i], gap, 0, end_ns);
}

static void report_losses(struct scope *scope, uint64_t end_ns)
{
    const struct control *control = scope->collector.kernel->control;
    struct run *run = scope->collector.run;

    if (control->lost_processes)
        notes__add(run, "%llu processes were not followed for want of room; raise --table-size.",
                   control->lost_processes);
    if (control->lost_events)
        notes__add(run,
                   "The profiler fell behind and missed %llu starts and ends of processes and "
                   "threads.",
                   control->lost_events);
    if (control->lost_processes || control->lost_events)
        add_gap_to_all(scope, end_ns);
}

void ending__collect(struct scope *scope, GHashTable *left_calls, uint64_t end_ns)
{
    struct last_round round = {scope, left_calls, end_ns};

    kernel__each_thread(scope->collector.kernel, collect_live_thread, &round);
    collect__strays(&scope->collector);
    scope__finish(scope, end_ns);
    outages__tidy(scope->outages, scope->shed_families);
    report_losses(scope, end_ns);
}
