/* What is remembered under a request: a receive until a status tells what came, and a persistent
 * operation for each time that it is started. */
#pragma once

#include "mpi_objects.h"

#define MOST_STARTS 1024

static __always_inline bool remembers(const struct mpi_process *process, enum mpi_memory memory)
{
    return process->sees_requests && !(mpi_epochs[memory] & 1);
}

static __always_inline bool is_receive(const struct mpi_signature *signature)
{
    return signature->action == ACTION_RECEIVE || signature->action == ACTION_READ;
}

static __always_inline bool awaits_status(const struct mpi_caller *caller)
{
    return is_receive(&caller->signature) &&
           (caller->call.bytes == BYTES_UNKNOWN || caller->call.partner == RANK_ANY);
}

/* Completes a receive from its status. One that does not fit what was asked for is not believed. */
static __always_inline void take_status(const struct mpi_process *process,
                                        struct mpi_caller *caller, struct mpi_call *call,
                                        __u64 address)
{
    struct mpi_status status;

    if (!read_status(process, address, caller->status_fields, &status))
        return;
    /* Only a kept receive on a communicator can be cancelled. File reads leave that field as it
     * was. */
    if (status.cancelled && call->comm && call->pid) {
        call->bytes = 0;
        return;
    }
    if (call->room > 0 && status.bytes > call->room)
        return;
    if (call->comm && ((status.source != call->peer && call->partner != RANK_ANY) ||
                       (status.tag != call->tag && call->tag != ANY_TAG) || status.source < 0))
        return;
    call->bytes = status.bytes;
    call->tag = status.tag;
    if (call->partner == RANK_ANY)
        call->partner = mpi_world_rank(caller->pid, call->comm, status.source);
}

/* Records the receive that the thread keeps under the handle, if there is one. `status` is 0 if the
 * handle is being freed, or has gone to a new request. */
__noinline int mpi_end_receive(__u64 serial, __u64 handle, __u64 status)
{
    struct mpi_caller *caller = find_caller(serial);
    struct mpi_request_key key = {serial, handle};

    if (!caller || !caller->kept_receives)
        return 0;

    struct mpi_call *kept = bpf_map_lookup_elem(&mpi_requests, &key);
    struct mpi_process *process = kept ? find_mpi_process(caller->pid) : NULL;
    if (!process)
        return 0;
    caller->finished = *kept;
    caller->kept_receives--;
    bpf_map_delete_elem(&mpi_requests, &key);
    if (caller->finished.epoch == mpi_epochs[MEMORY_RECEIVES])
        take_status(process, caller, &caller->finished, status);
    return record_mpi_call(serial);
}

/* The call that has just returned has made a request. True if the call is recorded later. */
__noinline int mpi_keep_request(__u64 serial)
{
    struct mpi_caller *caller = find_caller(serial);
    struct mpi_process *process = caller ? find_mpi_process(caller->pid) : NULL;

    if (!process || !process->sees_requests)
        return false;

    struct mpi_call *call = &caller->call;
    bool is_persistent = caller->signature.is_persistent;
    enum mpi_memory memory = is_persistent ? MEMORY_PERSISTENT : MEMORY_RECEIVES;
    struct mpi_request_key key = {is_persistent ? caller->pid : serial, caller->request};

    if ((!is_persistent && !awaits_status(caller)) || !remembers(process, memory))
        return false;
    call->pid = caller->pid;
    call->epoch = mpi_epochs[memory];
    process->has_requests = true;
    if (bpf_map_update_elem(&mpi_requests, &key, call, BPF_ANY) || is_persistent)
        return false;
    caller->kept_receives++;
    return true;
}

__noinline int mpi_keep_duplicate(__u64 serial)
{
    struct mpi_caller *caller = find_caller(serial);
    struct mpi_process *process = caller ? find_mpi_process(caller->pid) : NULL;

    if (!process || process->world.members || !remembers(process, MEMORY_DUPLICATES) ||
        !is_like_world(process, caller->pid, caller->call.comm))
        return 0;

    struct mpi_request_key key = {caller->pid, read_handle(process, caller->new_comm, 0)};
    caller->call.pid = caller->pid;
    caller->call.epoch = mpi_epochs[MEMORY_DUPLICATES];
    process->has_requests = true;
    bpf_map_update_elem(&mpi_requests, &key, &caller->call, BPF_ANY);
    return 0;
}

static __always_inline bool has_unsaved_requests(const struct mpi_caller *caller)
{
    return caller->signature.action == ACTION_COMPLETE && caller->request_count > WAITED_REQUESTS;
}

/* A wait or test overwrites the handles of the requests that it completes. */
static __always_inline void save_requests(struct mpi_caller *caller,
                                          const struct mpi_process *process)
{
    __u64 length = (__u64)(has_unsaved_requests(caller) ? WAITED_REQUESTS : caller->request_count) *
                   HANDLE_SIZE(process);

    barrier_var(length);
    if ((!with_trace && (!caller->kept_receives || IS_IGNORED(caller->status))) ||
        length > sizeof(caller->scratch) ||
        bpf_probe_read_user(&caller->scratch, length, (void *)caller->request))
        caller->request_count = 0;
}

/* How many statuses a wait or test has filled in. */
static __always_inline __s32 count_completed(const struct mpi_caller *caller)
{
    const struct mpi_signature *signature = &caller->signature;

    if (!caller->request_count || (signature->flag != NO_ARGUMENT && read_int(caller->flag) <= 0))
        return 0;
    if (signature->done_count != NO_ARGUMENT)
        return read_int(caller->done_count);
    return signature->indices != NO_ARGUMENT ? 1 : caller->request_count;
}

/* The request that the status of this number is about; 0 if it is not known. */
__noinline __u64 mpi_completed_request(__u64 serial, __u64 number, int is_narrow)
{
    struct mpi_caller *caller = find_caller(serial);

    if (!caller)
        return 0;

    __u64 index = caller->signature.indices == NO_ARGUMENT
                      ? number
                      : (__u32)read_int(caller->indices + 4 * number);
    if (index >= (__u32)caller->request_count || index >= WAITED_REQUESTS)
        return 0;
    barrier_var(index);
    index &= WAITED_REQUESTS - 1;
    return is_narrow ? caller->scratch.halves[index] : caller->scratch.words[index];
}

/* Adds a persistent request to the call that has started it. A receive adds no bytes. */
__noinline int mpi_start_request(__u64 serial, __u64 index)
{
    struct mpi_caller *caller = find_caller(serial);
    struct mpi_process *process = caller ? find_mpi_process(caller->pid) : NULL;

    if (!process)
        return 0;

    struct mpi_call *call = &caller->call, *message = &caller->finished;
    struct mpi_request_key key = {caller->pid, read_handle(process, caller->request, index)};
    struct mpi_call *kept = bpf_map_lookup_elem(&mpi_requests, &key);
    if (kept && kept->epoch == mpi_epochs[MEMORY_PERSISTENT]) {
        *message = *kept;
    } else {
        /* It may be a send, so the pairs must not look complete. */
        message->bytes = BYTES_UNKNOWN;
        message->partner = RANK_UNKNOWN;
        message->is_send = true;
    }
    message->ns =
        call->ns < 0 ? NOT_TIMED : (__s64)((__u64)call->ns / (__u32)caller->request_count);
    call->partner = !index || call->partner == message->partner ? message->partner : RANK_NONE;
    if (!index || call->bytes == BYTES_NONE || message->bytes == BYTES_UNKNOWN)
        call->bytes = message->bytes;
    else if (call->bytes >= 0 && message->bytes > 0)
        call->bytes += message->bytes;
    return record_mpi_message(serial);
}
