/* Each call that ends goes to the loader as a record. trace_leave can be the sixth of the eight
 * frames that the verifier allows. */
#pragma once

#include "mpi.h"

RING(trace_ring, TRACE_RING_BYTES);

/* From the end of calibration, which would count the cost a second time, to the size limit. */
bool trace_is_open;

static __always_inline struct thread_state *find_traced_thread(void)
{
    return with_trace ? find_thread() : NULL;
}

/* A wake-up costs more than a call, so the loader comes by itself unless the ring fills. */
static __always_inline __u64 trace_wakeup(void)
{
    return bpf_ringbuf_query(&trace_ring, BPF_RB_AVAIL_DATA) > TRACE_RING_BYTES / 4
               ? BPF_RB_FORCE_WAKEUP
               : BPF_RB_NO_WAKEUP;
}

/* Matching stops at a loss that `hides_mpi`. */
static __always_inline void lose_call(struct thread_state *thread, const struct frame *frame,
                                      __u64 calls, bool hides_mpi)
{
    struct trace_losses *losses = &thread->summary.trace_losses;

    if (!losses->from_ns || frame->start_ns < losses->from_ns)
        losses->from_ns = frame->start_ns;
    if (hides_mpi && !losses->mpi_from_ns)
        losses->mpi_from_ns = frame->start_ns;
    losses->to_ns = bpf_ktime_get_ns();
    losses->calls += calls;
}

static __always_inline void tell_losses(struct thread_state *thread)
{
    struct trace_losses *losses = &thread->summary.trace_losses;
    struct trace_loss_record *record =
        losses->from_ns ? bpf_ringbuf_reserve(&trace_ring, sizeof(*record), 0) : NULL;

    if (!record)
        return;
    record->pid = thread->summary.id.pid;
    record->tid = thread->summary.id.tid;
    record->routine = 0;
    record->losses = *losses;
    bpf_ringbuf_submit(record, BPF_RB_NO_WAKEUP);
    __builtin_memset(losses, 0, sizeof(*losses));
}

/* The library's own constants become ours. */
static __always_inline __s32 traced_rank(const struct mpi_process *process, __s32 rank)
{
    if (rank >= 0)
        return rank;
    return rank == ANY_SOURCE(process)  ? RANK_ANY
           : rank == PROC_NULL(process) ? RANK_NULL
                                        : RANK_UNKNOWN;
}

/* 0 if the routine has no such argument. */
__noinline __u64 trace_argument(__u32 place)
{
    struct thread_state *thread = find_traced_thread();
    __u64 value;

    if (!thread || place == NO_ARGUMENT)
        return 0;
    if (read_argument(thread, place, &value))
        return value;
    thread->trace.call.flags |= TRACE_UNREADABLE;
    return 0;
}

static __always_inline void read_traced_arguments(struct trace_thread *trace,
                                                  const struct mpi_caller *caller,
                                                  const struct mpi_process *process)
{
    const struct mpi_signature *signature = &caller->signature;
    struct trace_record *call = &trace->call;

    call->comm = caller->call.comm == process->world.handle ? TRACE_WORLD : caller->call.comm;
    call->bytes = caller->call.bytes;
    call->peer = traced_rank(process, trace_argument(signature->peer));
    call->tag = trace_argument(signature->tag);
    call->source = traced_rank(process, trace_argument(signature->source));
    call->source_tag = trace_argument(signature->source_tag);
    trace->status = trace_argument(signature->source_status);
    trace->flag = trace_argument(signature->found);
    trace->new_comm = trace_argument(signature->traced_comm);
    if (signature->handle != NO_ARGUMENT)
        call->request = read_handle(process, trace_argument(signature->handle), 0);
}

/* After mpi_enter. */
__noinline int trace_enter(void)
{
    struct thread_state *thread = find_traced_thread();
    struct mpi_caller *caller = thread ? find_caller(thread->summary.id.serial) : NULL;
    struct frame *frame = caller ? top_frame(thread) : NULL;

    if (!frame || caller->depth != thread->depth)
        return 0;

    __u64 since_ns = bpf_ktime_get_ns();
    struct mpi_process *process = find_mpi_process(caller->pid);
    __builtin_memset(&thread->trace, 0, sizeof(thread->trace));
    if (process && process->layout.abi && trace_is_open)
        read_traced_arguments(&thread->trace, caller, process);
    else
        thread->trace.call.flags = TRACE_UNREADABLE;
    charge_work(thread, frame->routine, since_ns);
    return 0;
}

static __always_inline void trace_status(struct trace_record *record, struct mpi_caller *caller,
                                         const struct mpi_process *process, __u64 address)
{
    struct mpi_status status;

    if (!read_status(process, address, caller->status_fields, &status))
        return;
    record->flags |= status.cancelled ? TRACE_STATUS | TRACE_CANCELLED : TRACE_STATUS;
    if (status.source >= 0) {
        record->source = status.source;
        record->source_tag = status.tag;
    }
}

/* What a call that has returned has left in its arguments. */
__noinline int trace_read_results(__u64 serial)
{
    struct thread_state *thread = find_traced_thread();
    struct mpi_caller *caller = thread ? find_caller(serial) : NULL;
    struct mpi_process *process = caller ? find_mpi_process(caller->pid) : NULL;

    if (!process)
        return 0;

    struct trace_record *call = &thread->trace.call;
    if ((__u32)thread->result || has_unsaved_requests(caller))
        call->flags |= TRACE_UNREADABLE;
    if (caller->signature.action == ACTION_INIT && process->sees_requests)
        call->flags |= TRACE_SEES_ALL;
    if (caller->signature.request != NO_ARGUMENT)
        call->request = read_handle(process, caller->request, 0);
    if (thread->trace.flag && !read_int(thread->trace.flag))
        call->flags |= TRACE_NO_MESSAGE;
    else
        trace_status(call, caller, process, thread->trace.status);
    if (!thread->trace.new_comm)
        return 0;
    call->new_comm = read_handle(process, thread->trace.new_comm, 0);
    call->new_rank = mpi_comm_fact(caller->pid, call->new_comm, COMM_RANK);
    call->new_size = mpi_comm_fact(caller->pid, call->new_comm, COMM_LOCAL_SIZE);
    call->new_leader = mpi_world_rank(caller->pid, call->new_comm, 0);
    return 0;
}

/* Sends one of the requests that the call has started or completed. False if there was no room. */
__noinline int trace_request(__u64 serial, __u64 number)
{
    struct thread_state *thread = find_traced_thread();
    struct mpi_caller *caller = thread ? find_caller(serial) : NULL;
    struct mpi_process *process = caller ? find_mpi_process(caller->pid) : NULL;

    if (!process)
        return false;

    struct trace_record *record = &thread->trace.call;
    record->flags = TRACE_REQUEST;
    record->source = RANK_UNKNOWN;
    record->source_tag = 0;
    if (caller->signature.action == ACTION_START) {
        record->request = read_handle(process, caller->request, number);
    } else {
        record->request = mpi_completed_request(serial, number, is_mpich(process));
        if (!IS_IGNORED(caller->status))
            trace_status(record, caller, process, caller->status + number * STATUS_SIZE(process));
    }
    return !bpf_ringbuf_output(&trace_ring, record, sizeof(*record), BPF_RB_NO_WAKEUP);
}

static __always_inline bool trace_requests(const struct mpi_caller *caller, __u64 serial)
{
    __s32 count = 0;

    if (caller->signature.action == ACTION_START)
        count = caller->request_count;
    else if (caller->signature.action == ACTION_COMPLETE && !has_unsaved_requests(caller))
        count = count_completed(caller);
    for (__s32 i = 0; i < MOST_STARTS && i < count; i++)
        if (!trace_request(serial, i))
            return false;
    return count <= MOST_STARTS;
}

static __always_inline void describe_call(struct trace_record *record,
                                          const struct thread_state *thread,
                                          const struct frame *frame, __u64 end_ns)
{
    record->start_ns = frame->start_ns;
    record->end_ns = end_ns;
    record->return_address = frame->return_address;
    record->pid = thread->summary.id.pid;
    record->tid = thread->summary.id.tid;
    record->routine = frame->routine;
}

static __always_inline void trace_plain_call(struct thread_state *thread, const struct frame *frame,
                                             __u64 end_ns)
{
    __u64 wakeup = trace_wakeup();
    struct trace_record *record = bpf_ringbuf_reserve(&trace_ring, PLAIN_RECORD_SIZE, 0);

    if (record) {
        describe_call(record, thread, frame, end_ns);
        record->flags = 0;
        bpf_ringbuf_submit(record, wakeup);
    } else {
        lose_call(thread, frame, 1, false);
    }
    charge_work(thread, frame->routine, end_ns);
}

/* The frame is still on top, and mpi_leave comes next: what it charges includes this. */
__noinline int trace_leave(int end, __u64 end_ns)
{
    struct thread_state *thread = find_traced_thread();
    struct frame *frame = thread ? top_frame(thread) : NULL;

    /* A frame with no link is that of a call that was not counted. */
    if (!frame || !frame->link)
        return 0;

    __u64 serial = thread->summary.id.serial;
    bool is_mpi = frame->flags & FRAME_MPI;
    struct mpi_caller *caller = is_mpi ? find_caller(serial) : NULL;
    if (!trace_is_open || end != CALL_RETURNED || !(frame->flags & FRAME_TIMED) ||
        (is_mpi && (!caller || caller->depth != thread->depth))) {
        /* A call that is cut has its gap, which says what kind of call is missing. */
        lose_call(thread, frame, 1, is_mpi && end != CALL_CUT);
        return 0;
    }
    tell_losses(thread);
    if (!caller) {
        trace_plain_call(thread, frame, end_ns);
        return 0;
    }
    describe_call(&thread->trace.call, thread, frame, end_ns);
    trace_read_results(serial);
    if (bpf_ringbuf_output(&trace_ring, &thread->trace.call, sizeof(thread->trace.call),
                           trace_wakeup()))
        lose_call(thread, frame, 1, true);
    else if (!trace_requests(caller, serial))
        lose_call(thread, frame, 0, true);
    return 0;
}
