/* On each tick of the CPU clock, sends the loader the stack of a thread of the scope. */
#pragma once

#include "lifecycle.h"

/* Marks the calls that the thread is visibly outside of. Returns whether a timed one remains. */
__noinline int mark_left_calls(__u64 sp)
{
    struct thread_state *thread = find_thread();

    if (!thread)
        return false;
    for (__u32 i = 1; i <= MAX_FRAMES && i <= thread->depth; i++) {
        struct frame *frame = frame_at(thread, thread->depth - i);

        /* On its way through the trampoline, a call that has returned is one word outside. */
        if (frame->slot + RETURN_ADDRESS_SIZE < sp)
            frame->flags |= FRAME_LEFT;
        else if (frame->flags & FRAME_TIMED)
            return true;
    }
    return false;
}

static __always_inline void copy_frames(struct sample *sample, struct thread_state *thread)
{
    __u32 depth = thread->depth;

    sample->frame_count = depth < SAMPLE_FRAMES ? depth : SAMPLE_FRAMES;
    for (__u32 i = 0; i < SAMPLE_FRAMES; i++) {
        struct frame *frame = frame_at(thread, depth - 1 - i);

        sample->frames[i] = (struct sample_frame){frame->slot, frame->return_address,
                                                  frame->start_ns, frame->routine, frame->flags};
    }
}

/* Page by page, since a read that runs off the stack's end fails as a whole. A page that the thread
 * has not touched fails too, and reads as zeros. */
static __always_inline void copy_stack(struct sample *sample)
{
    __u64 first = PAGE_SIZE - (sample->sp & (PAGE_SIZE - 1));

    bpf_probe_read_user(sample->stack, first, (void *)sample->sp);
    sample->stack_size = first;
    for (__u64 page = 0; page < SAMPLE_PAGES - 1; page++) {
        __u64 at = first + page * PAGE_SIZE;

        if (!bpf_probe_read_user(sample->stack + at, PAGE_SIZE, (void *)sample->sp + at))
            sample->stack_size = at + PAGE_SIZE;
    }
}

SEC("perf_event")
int on_tick(struct bpf_perf_event_data *context)
{
    struct thread_state *thread = bpf_get_current_pid_tgid() ? get_thread(true) : NULL;

    if (!thread || !thread->summary.in_scope)
        return 0;
    thread->summary.sample_cost_ns += control.costs.sample_ns;
    charge_process(thread, control.costs.sample_ns);

    /* Timed calls include the time spent waiting for a processor, so samples must too. */
    __u64 waited = queue_wait_ns();
    __u64 weight = context->sample_period + waited - thread->sampled_wait_ns;
    thread->sampled_wait_ns = waited;

    struct pt_regs regs;
    bool in_kernel = !REGS_IN_USER_MODE(&context->regs);
    if (!in_kernel) {
        REGS_IP(&regs) = REGS_IP(&context->regs);
        REGS_SP(&regs) = REGS_SP(&context->regs);
        REGS_FP(&regs) = REGS_FP(&context->regs);
    } else if (!read_user_registers(&regs)) {
        return 0;
    }
    if (mark_left_calls(in_kernel ? 0 : REGS_SP(&regs)) && !control.sample_timed_calls)
        return 0;

    struct sample *sample = bpf_ringbuf_reserve(&samples, sizeof(*sample), 0);
    if (!sample) {
        __sync_fetch_and_add(&control.lost_samples, 1);
        return 0;
    }
    sample->thread = thread->summary.id;
    sample->in_kernel = in_kernel;
    sample->weight_ns = weight;
    sample->ip = REGS_IP(&regs);
    sample->sp = REGS_SP(&regs);
    sample->fp = REGS_FP(&regs);
    sample->trampoline = trampoline_address();
    copy_frames(sample, thread);
    copy_stack(sample);

    bool filling = bpf_ringbuf_query(&samples, BPF_RB_AVAIL_DATA) > SAMPLE_RING_BYTES / 3 * 2;
    bpf_ringbuf_submit(sample, filling ? BPF_RB_FORCE_WAKEUP : BPF_RB_NO_WAKEUP);
    return 0;
}
