/* On each tick of the CPU clock, sends the loader the stack of a thread of the scope. */
#pragma once

#include "lifecycle.h"

#define RECENT_SAMPLES 16
/* After more periods than this, sampling must have been off. */
#define LATEST_TICK 8

/* A rough rate for the copying of stacks, which calibration sees little of. */
#define BYTES_COPIED_PER_NS 8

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
static __always_inline void copy_stack(struct sample *sample, __u64 pages, __u64 wanted)
{
    __u64 sp = sample->head.sp, first = PAGE_SIZE - (sp & (PAGE_SIZE - 1));

    /* Keeps the compiler from a negation, after which older verifiers lose the bounds. */
    barrier_var(first);
    bpf_probe_read_user(sample->stack, first, (void *)sp);
    sample->stack_size = first;
    for (__u64 page = 0; page < pages - 1 && page < wanted; page++) {
        __u64 at = first + page * PAGE_SIZE;

        if (!bpf_probe_read_user(sample->stack + at, PAGE_SIZE, (void *)sp + at))
            sample->stack_size = at + PAGE_SIZE;
    }
}

/* `pages` is a constant, as the size of a reservation has to be. Returns the bytes copied. */
static __always_inline __u64 send_sample(struct thread_state *thread,
                                         const struct sample_head *head, __u64 pages, __u64 wanted)
{
    struct sample *sample = bpf_ringbuf_reserve(&samples, sizeof(*sample) + pages * PAGE_SIZE, 0);

    if (!sample) {
        thread->unsent_weight_ns = head->weight_ns;
        __sync_fetch_and_add(&control.unsent_samples, 1);
        return 0;
    }
    sample->head = *head;
    copy_frames(sample, thread);
    copy_stack(sample, pages, wanted);

    __u64 size = sample->stack_size;
    bool filling = bpf_ringbuf_query(&samples, BPF_RB_AVAIL_DATA) > SAMPLE_RING_BYTES / 4 * 3;
    bpf_ringbuf_submit(sample, filling ? BPF_RB_FORCE_WAKEUP : BPF_RB_NO_WAKEUP);
    return size;
}

/* Enough to reach a little past where the thread last called a routine from. */
static __always_inline __u64 pages_wanted(const struct thread_state *thread, __u64 sp)
{
    __u64 slot = thread->frames[0].slot, pages = (slot - sp) / PAGE_SIZE + 3;

    if (slot && slot < sp + PAGE_SIZE && sp < slot + SAMPLE_MOST_PAGES * PAGE_SIZE)
        return SAMPLE_FEW_PAGES;
    return pages <= SAMPLE_MOST_PAGES ? pages : SAMPLE_SOME_PAGES;
}

/* A tick comes late when the period has just been changed, or a hypervisor has held the processor.
 */
static __always_inline __u64 time_since_last_tick(__u64 period_ns)
{
    __u32 zero = 0;
    __u64 *last = bpf_map_lookup_elem(&last_ticks, &zero), now = bpf_ktime_get_ns();

    if (!last)
        return period_ns;

    __u64 since = now - *last;
    *last = now;
    return since < LATEST_TICK * period_ns ? since : period_ns;
}

/* Timed calls include the time spent waiting for a processor, so samples must too. A wait says
 * nothing about the sample that follows it, so each gets the recent average. */
static __always_inline __u64 weigh(struct thread_state *thread, __u64 period_ns)
{
    __u64 waited = queue_wait_ns();

    thread->recent_wait_us +=
        (waited - thread->sampled_wait_ns) / 1000 - thread->recent_wait_us / RECENT_SAMPLES;
    thread->recent_cpu_us += period_ns / 1000 - thread->recent_cpu_us / RECENT_SAMPLES;
    thread->sampled_wait_ns = waited;
    return period_ns +
           period_ns / 1000 * thread->recent_wait_us / (thread->recent_cpu_us | 1) * 1000;
}

SEC("perf_event")
int on_tick(struct bpf_perf_event_data *context)
{
    __u64 period_ns = time_since_last_tick(context->sample_period);
    struct thread_state *thread = bpf_get_current_pid_tgid() ? get_thread(true) : NULL;

    if (!thread || !thread->summary.in_scope || thread->muted)
        return 0;
    thread->summary.sample_cost_ns += control.costs.sample_ns;
    charge_process(thread, control.costs.sample_ns);

    __u64 weight = weigh(thread, period_ns) + thread->unsent_weight_ns;
    thread->unsent_weight_ns = 0;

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

    struct sample_head head = {
        thread->summary.id, in_kernel,      bpf_ktime_get_ns(), weight,
        REGS_IP(&regs),     REGS_SP(&regs), REGS_FP(&regs),     trampoline_address()};
    __u64 wanted = pages_wanted(thread, head.sp);
    __u64 copied = wanted <= SAMPLE_FEW_PAGES ? send_sample(thread, &head, SAMPLE_FEW_PAGES, wanted)
                   : wanted <= SAMPLE_SOME_PAGES
                       ? send_sample(thread, &head, SAMPLE_SOME_PAGES, wanted)
                       : send_sample(thread, &head, SAMPLE_MOST_PAGES, wanted);

    thread->summary.sample_cost_ns += copied / BYTES_COPIED_PER_NS;
    charge_process(thread, copied / BYTES_COPIED_PER_NS);
    return 0;
}
