/* A thread's stack of open calls. A call is known by the stack slot of its return address, so one
 * that was left unseen is found out and cannot pair with a later return. */
#pragma once

#include "argument.h"
#include "mpi.h"
#include "shapes.h"
#include "trace.h"

static __always_inline bool slot_holds_call(const struct thread_state *thread,
                                            const struct frame *frame, __u64 word)
{
    return word && (word == frame->return_address || word == thread->trampoline);
}

/* `row` is that of the top frame. */
static __always_inline void pop_frame(struct thread_state *thread, struct frame *top,
                                      struct row *row, enum call_end end, __u64 end_ns)
{
    __u64 ns = top->callees_ns;

    if (row && top->flags & FRAME_TIMED) {
        /* Recursive calls may have taken its place in the row. */
        if (row->caller.address != top->return_address && !(top->flags & FRAME_RECURSIVE))
            turn_to_caller(top->routine, top->return_address, thread->depth - 1);
        ns = row_add_call(row, top, end, end_ns, thread->summary.cost_ns);
    }
    if (top->flags & FRAME_PLANNER && end == CALL_RETURNED)
        finish_plan();
    if (with_trace)
        trace_leave(end, end_ns);
    if (top->flags & FRAME_MPI)
        mpi_leave(end, ns, end_ns);
    thread->depth--;

    struct frame *caller = top_frame(thread);
    if (caller)
        caller->callees_ns += ns;
}

static __always_inline __u64 cut_time(__u32 routine, __u16 times)
{
    __u64 key = CUT_KEY(routine, times), *time_ns = bpf_map_lookup_elem(&cuts, &key);

    return time_ns ? *time_ns : 0;
}

/* Ends the top call if its slot is `slot`. Returns whether it did. */
__noinline int end_call(__u64 slot, int end, __u64 end_ns)
{
    struct thread_state *thread = find_thread();
    struct frame *top = thread ? top_frame(thread) : NULL;

    if (!top || top->slot != slot)
        return false;
    if (end != CALL_RETURNED)
        end =
            cut_call(cut_time(top->routine, top->sheddings), cut_time(0, top->stops), end, &end_ns);
    pop_frame(thread, top, find_row(thread, top->routine), end, end_ns);
    return true;
}

/* Tail calls leave several calls on one slot, and one return ends them all. */
__noinline int end_tail_callers(__u64 slot, __u64 end_ns)
{
    for (int i = 0; i < MAX_FRAMES; i++)
        if (!end_call(slot, CALL_RETURNED, end_ns))
            break;
    return 0;
}

/* Whether the top call is still open, given that the thread is now at the call or return whose
 * slot is `slot`. At an entry, `routine` and `family` are those entered; else 0. */
static __always_inline bool top_is_open(struct thread_state *thread, struct frame *top, __u64 slot,
                                        __u32 routine, __u32 family)
{
    if (top->slot < slot)
        return false;
    if (!routine)
        return true;

    __u64 word = read_word(top->slot);
    if (top->slot > slot || word == thread->trampoline)
        return slot_holds_call(thread, top, word);
    /* The same slot and no uretprobe: either a tail call, or the caller's next call. A call through
     * a pointer can reach any routine, so there only forwarding is taken for a tail call. */
    return word == top->return_address && top->routine != routine &&
           !(top->flags & FRAME_URETPROBE) &&
           (top->family == family || IS_DIRECT_CALL(read_word(word - sizeof(word))));
}

__noinline int abandon_top(__u64 slot, __u32 routine, __u32 family)
{
    struct thread_state *thread = find_thread();
    struct frame *top = thread ? top_frame(thread) : NULL;

    if (!top)
        return false;
    thread->trampoline = trampoline_address();
    return !top_is_open(thread, top, slot, routine, family) &&
           end_call(top->slot, CALL_ABANDONED, 0);
}

__noinline int abandon_left_calls(__u64 slot, __u32 routine, __u32 family)
{
    for (int i = 0; i < MAX_FRAMES; i++)
        if (!abandon_top(slot, routine, family))
            break;
    return 0;
}

/* The innermost call that is still open. */
static __always_inline struct frame *open_frame(struct thread_state *thread, __u64 slot,
                                                __u32 routine, __u32 family)
{
    struct frame *top = top_frame(thread);

    if (!top || top_is_open(thread, top, slot, routine, family))
        return top;
    abandon_left_calls(slot, routine, family);
    return top_frame(thread);
}

__noinline int is_being_timed(__u32 routine)
{
    struct thread_state *thread = find_thread();

    if (!thread)
        return false;
    for (__u32 i = 0; i < MAX_FRAMES && i < thread->depth; i++)
        if (thread->frames[i].routine == routine && thread->frames[i].flags & FRAME_TIMED)
            return true;
    return false;
}

/* A thread's last open call ends with the thread. `sp` is 0 if it is not known. */
__noinline int end_unfinished_call(__u64 sp, int was_killed)
{
    struct thread_state *thread = find_thread();
    struct frame *top = thread ? top_frame(thread) : NULL;

    if (!top)
        return false;
    thread->trampoline = trampoline_address();

    /* Some kernels take the memory away first. Then only a thread that was stopped in its tracks
     * is known to have been where its frames say. */
    __u64 word = read_word(top->slot);
    bool open = !(top->flags & FRAME_LEFT) && top->slot >= sp &&
                (word ? slot_holds_call(thread, top, word) : was_killed);

    return end_call(top->slot, open ? CALL_IN_PROGRESS : CALL_ABANDONED, bpf_ktime_get_ns());
}
