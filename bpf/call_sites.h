/* Where calls come from. The row sums up those from the latest place, so a loop needs no more. */
#pragma once

#include "budget.h"
#include "timing.h"

/* Of the places inside other routines, a row keeps so many apart. */
#define MAX_NESTED_CALLERS 16

static __always_inline struct caller *get_call_site(struct thread_state *thread, struct row *row,
                                                    const struct caller_key *key, bool may_add)
{
    struct caller *caller = bpf_map_lookup_elem(&callers, key);

    if (caller || !may_add || bpf_map_update_elem(&callers, key, &blank_caller, BPF_NOEXIST))
        return caller;
    caller = bpf_map_lookup_elem(&callers, key);
    if (!caller)
        return NULL;
    __sync_fetch_and_add(&control.callers.used, 1);
    row->nested_callers += key->origin.is_nested;
    caller->previous = thread->summary.last_caller;
    thread->summary.last_caller = *key;
    return caller;
}

/* Moves the row's sums into the callers map. The program's own calls have first claim on it. */
static __always_inline void flush_caller(struct thread_state *thread, struct row *row,
                                         __u32 routine)
{
    struct caller_key key = {ROW_KEY(thread->summary.id, routine), row->caller};
    __u64 quarters = control.callers.used * 4 / control.callers.size;
    struct caller *caller = get_call_site(
        thread, row, &key,
        !key.origin.is_nested || (row->nested_callers < MAX_NESTED_CALLERS && quarters < 2));

    if (!caller && key.origin.is_nested) {
        key.origin.address = 0;
        caller = get_call_site(thread, row, &key, quarters < 3);
    }
    if (caller) {
        caller->flushed = ++row->flushes;
        call_sums__add(&caller->sums, &row->caller_sums);
    } else if (!key.origin.is_nested) {
        row->unplaced_calls += row->caller_sums.calls;
    }
    row->caller_sums = (struct call_sums){0};
    add_cost(thread, row, control.costs.change_ns / 2);
}

/* Makes the row's latest place that of a call with this return address, inside `depth` others. */
__noinline int turn_to_caller(__u32 routine, __u64 address, __u32 depth)
{
    struct thread_state *thread = find_thread();
    struct row *row = thread ? find_row(thread, routine) : NULL;

    if (!row)
        return 0;
    if (row->caller_sums.calls | row->caller_sums.timed_calls | row->caller_sums.ns)
        flush_caller(thread, row, routine);
    row->caller = (struct origin){.address = address};
    if (depth) {
        const struct frame *outer = frame_at(thread, depth - 1);

        row->caller.parent = outer->routine;
        row->caller.is_nested = (outer->flags & FRAME_IN_GROUP) != 0;
    }
    return 0;
}
