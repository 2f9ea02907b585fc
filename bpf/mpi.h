/* MPI calls: described at their entry, and recorded when they end. mpi_leave can be the sixth of
 * the eight frames that the verifier allows. */
#pragma once

#include "budget.h"
#include "mpi_bytes.h"
#include "mpi_regions.h"
#include "mpi_requests.h"
#include "timing.h"

static __always_inline struct mpi_caller *get_caller(struct thread_state *thread)
{
    __u64 serial = thread->summary.id.serial;
    __u32 zero = 0;

    if (!thread->summary.mpi.is_caller) {
        struct mpi_caller *blank = bpf_map_lookup_elem(&mpi_blank_caller, &zero);

        if (!blank || bpf_map_update_elem(&mpi_callers, &serial, blank, BPF_NOEXIST))
            return NULL;
        thread->summary.mpi.is_caller = true;
    }
    return find_caller(serial);
}

/* The loader may not have heard of an exec yet, and then its entry is about another program. */
__noinline int mpi_is_described(__u32 pid)
{
    struct mpi_process *process = find_mpi_process(pid);
    struct process_state *state = process ? bpf_map_lookup_elem(&processes, &pid) : NULL;

    return state && state->execs == process->execs;
}

/* 0 if it is absent or lost. */
__noinline __u64 mpi_pointer_argument(__u32 place)
{
    struct thread_state *thread = with_mpi ? find_thread() : NULL;
    __u64 value;

    return thread && read_argument(thread, place, &value) ? value : 0;
}

static __always_inline __u64 pointer_argument(__u8 place)
{
    return place == NO_ARGUMENT ? 0 : mpi_pointer_argument(place);
}

__noinline int mpi_read_envelope(__u64 serial)
{
    struct mpi_caller *caller = find_caller(serial);
    struct mpi_process *process = caller ? find_mpi_process(caller->pid) : NULL;
    struct thread_state *thread = process ? find_thread() : NULL;
    __u64 value;

    if (!thread)
        return 0;

    struct mpi_call *call = &caller->call;
    if (mpi_argument(thread, caller->signature.comm, &value))
        call->comm = as_handle(process, value);
    if (mpi_argument(thread, caller->signature.tag, &value))
        call->tag = value;
    if (!mpi_argument(thread, caller->signature.peer, &value))
        return 0;
    call->peer = value;
    call->partner = mpi_world_rank(caller->pid, call->comm, call->peer);
    if (call->partner == RANK_NULL)
        call->is_send = false;
    else if (call->partner >= 0 && call->peer >= 0 && is_mpich(process) && process->world.members &&
             call->comm != MPICH_WORLD &&
             !mpi_maps_own_rank(caller->pid, comm_object(process, call->comm)))
        call->partner = RANK_UNKNOWN;
    return 0;
}

/* The arguments of a call on handles that exist. */
__noinline int mpi_read_requests(__u64 serial)
{
    struct mpi_caller *caller = find_caller(serial);
    struct mpi_process *process = caller ? find_mpi_process(caller->pid) : NULL;

    if (!process)
        return 0;

    const struct mpi_signature *signature = &caller->signature;
    caller->request = mpi_pointer_argument(signature->requests);
    caller->request_count = signature->request_count == NO_ARGUMENT
                                ? 1
                                : mpi_pointer_argument(signature->request_count);
    if (signature->action == ACTION_FREE || signature->action == ACTION_FREE_COMM) {
        struct mpi_request_key key = {caller->pid, read_handle(process, caller->request, 0)};

        caller->request = 0;
        bpf_map_delete_elem(&mpi_requests, &key);
        return mpi_end_receive(serial, key.handle, 0);
    }
    if (signature->action == ACTION_START)
        return 0;
    caller->flag = pointer_argument(signature->flag);
    caller->done_count = pointer_argument(signature->done_count);
    caller->indices = pointer_argument(signature->indices);
    save_requests(caller, process);
    return 0;
}

/* What holds for a routine until its arguments tell more. */
static __always_inline void start_description(struct mpi_caller *caller, __u64 row)
{
    const struct mpi_signature *signature = &caller->signature;
    struct mpi_call *call = &caller->call;
    bool has_partner = signature->peer != NO_ARGUMENT || signature->action == ACTION_RECEIVE ||
                       signature->action == ACTION_START;

    __builtin_memset(call, 0, sizeof(*call));
    call->row = row;
    call->bytes = signature->data.extent == EXTENT_NONE ? BYTES_NONE : BYTES_UNKNOWN;
    call->partner = has_partner ? RANK_UNKNOWN : RANK_NONE;
    call->is_send = signature->action == ACTION_SEND || signature->action == ACTION_START;
    caller->status = caller->request = caller->new_comm = caller->request_count = 0;
}

/* What does not depend on the library's ABI. Returns whether the arguments can be understood. */
__noinline int mpi_follow_process(__u64 serial, __u64 return_address)
{
    struct mpi_caller *caller = find_caller(serial);
    struct mpi_process *process = caller ? find_mpi_process(caller->pid) : NULL;

    if (!process)
        return false;

    __u8 action = caller->signature.action;
    if (caller->init_ns && !process->init_ns)
        process->init_ns = caller->init_ns;
    if (!process->has_called)
        process->has_called = true;
    if (!process->first_call_ns && action != ACTION_INIT &&
        return_address - process->layout.code_start >= process->layout.code_size)
        process->first_call_ns = bpf_ktime_get_ns();
    caller->call.region = current_region(caller, process);
    if (action == ACTION_PCONTROL)
        mpi_pcontrol(serial);
    if (action == ACTION_FINALIZE)
        process->finalize_ns = bpf_ktime_get_ns();
    if (!process->layout.abi || action == ACTION_INIT)
        return false;
    if (!process->world.size)
        mpi_learn_world(caller->pid);
    if (return_address - process->layout.code_start >= process->layout.code_size)
        return true;

    /* The library has called itself, from a routine that is not probed. */
    caller->call.bytes = BYTES_NONE;
    caller->call.partner = RANK_NONE;
    caller->call.is_send = false;
    return false;
}

static __always_inline int read_mpi_arguments(struct mpi_caller *caller, __u64 serial)
{
    const struct mpi_signature *signature = &caller->signature;
    struct mpi_call *call = &caller->call;

    caller->status = pointer_argument(signature->status);
    if (signature->requests != NO_ARGUMENT)
        return mpi_read_requests(serial);
    caller->request = pointer_argument(signature->request);
    caller->new_comm = pointer_argument(signature->new_comm);
    mpi_read_envelope(serial);
    if (call->bytes == BYTES_NONE)
        return 0;
    call->bytes = call->room = mpi_call_bytes(serial);
    /* The size of a buffer does not tell how much arrives. */
    if (call->bytes && is_receive(signature))
        call->bytes = BYTES_UNKNOWN;
    return 0;
}

/* The call's frame is on top, and its arguments can be read. */
__noinline int mpi_enter(__u32 number)
{
    struct mpi_signature *signature =
        with_mpi ? bpf_map_lookup_elem(&mpi_signatures, &number) : NULL;
    struct thread_state *thread = signature ? find_thread() : NULL;
    struct frame *frame = thread ? top_frame(thread) : NULL;
    struct mpi_caller *caller = frame ? get_caller(thread) : NULL;

    /* One that a callback makes within another is left for the loader to add. */
    if (!caller || (caller->depth && caller->depth < thread->depth))
        return 0;

    __u64 serial = thread->summary.id.serial;
    if (!caller->pid && mpi_is_described(thread->summary.id.pid))
        caller->pid = thread->summary.id.pid;
    caller->depth = thread->depth;
    caller->signature = *signature;
    start_description(caller, serial | frame->routine);
    if (mpi_follow_process(serial, frame->return_address))
        read_mpi_arguments(caller, serial);
    charge_work(thread, frame->routine, frame->start_ns);
    return 0;
}

/* What a call that has returned has left in its arguments. */
__noinline int mpi_read_results(__u64 serial)
{
    struct mpi_caller *caller = find_caller(serial);
    struct mpi_process *process = caller ? find_mpi_process(caller->pid) : NULL;

    if (!process)
        return 0;
    if (caller->request)
        caller->request = read_handle(process, caller->request, 0);
    else if (awaits_status(caller))
        take_status(process, caller, &caller->call, caller->status);
    return 0;
}

static __always_inline void complete_requests(struct mpi_caller *caller, __u64 serial)
{
    __s32 count = count_completed(caller);
    struct mpi_process *process = count > 0 ? find_mpi_process(caller->pid) : NULL;

    if (!process)
        return;

    __u64 size = STATUS_SIZE(process);
    for (__s32 i = 0; i < WAITED_REQUESTS && i < count; i++)
        mpi_end_receive(serial, mpi_completed_request(serial, i, size == MPICH_STATUS_SIZE),
                        caller->status + i * size);
}

static __always_inline void start_requests(struct mpi_caller *caller, __u64 serial)
{
    __u32 count = caller->request_count;

    if (!caller->request || count > MOST_STARTS)
        return;
    caller->call.bytes = 0;
    caller->call.partner = RANK_NONE;
    caller->call.is_send = false;
    for (__u32 i = 0; i < MOST_STARTS && i < count; i++)
        mpi_start_request(serial, i);
}

__noinline int mpi_end_init(__u64 serial)
{
    struct mpi_caller *caller = find_caller(serial);

    if (!caller)
        return 0;

    struct mpi_process *process = find_mpi_process(caller->pid);
    caller->init_ns = bpf_ktime_get_ns();
    if (process)
        process->init_ns = caller->init_ns;
    return 0;
}

/* Returns whether the call is recorded later. */
static __always_inline bool finish_call(struct mpi_caller *caller, __u64 serial, bool returned)
{
    __u8 action = caller->signature.action;

    if (returned && caller->new_comm)
        mpi_keep_duplicate(serial);
    if (action == ACTION_INIT) {
        mpi_end_init(serial);
        mpi_learn_world(caller->pid);
    } else if (action == ACTION_START) {
        start_requests(caller, serial);
    } else if (action == ACTION_COMPLETE && returned) {
        complete_requests(caller, serial);
    } else if (returned && (caller->request || caller->status)) {
        mpi_read_results(serial);
        if (caller->request) {
            mpi_end_receive(serial, caller->request, 0);
            return mpi_keep_request(serial);
        }
    }
    return false;
}

/* The frame is still on top. `ns` is its duration, if it is timed and `end` is not CALL_ABANDONED.
 */
__noinline int mpi_leave(int end, __u64 ns, __u64 end_ns)
{
    struct thread_state *thread = with_mpi ? find_thread() : NULL;
    struct mpi_caller *caller = thread ? find_caller(thread->summary.id.serial) : NULL;

    if (!caller || caller->depth != thread->depth)
        return 0;

    __u64 serial = thread->summary.id.serial;
    caller->depth = 0;
    caller->call.ns = end == CALL_RETURNED ? (__s64)ns : NOT_TIMED;
    if (!finish_call(caller, serial, end == CALL_RETURNED)) {
        caller->finished = caller->call;
        if (caller->signature.is_persistent) {
            caller->finished.bytes = BYTES_NONE;
            caller->finished.is_send = false;
        }
        record_mpi_call(serial);
        record_mpi_message(serial);
    }
    charge_work(thread, ROUTINE_OF_ROW(caller->call.row), end_ns);
    return 0;
}
