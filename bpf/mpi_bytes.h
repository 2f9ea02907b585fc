/* The bytes of the call that is being entered, from its counts and types. */
#pragma once

#include "mpi_objects.h"

/* Arrays of counts are read in pieces, each as large as the scratch space. */
#define COUNT_PIECES 64
#define TYPED_PIECE 64

/* False also for NO_ARGUMENT. */
static __always_inline bool mpi_argument(const struct thread_state *thread, __u8 place,
                                         __u64 *value)
{
    return place != NO_ARGUMENT && read_argument(thread, place, value);
}

static __always_inline __s64 read_count(__u64 array, __u64 index, __u32 count_size)
{
    return count_size == 8 ? read_signed(array + 8 * index) : read_int(array + 4 * index);
}

/* Either may be unknown; no elements are no bytes whatever their type. */
static __always_inline __s64 known_product(__s64 count, __s64 size)
{
    if (!count)
        return 0;
    return (count | size) < 0 ? BYTES_UNKNOWN : count * size;
}

/* `length` is in bytes. Negative if it cannot be read, or a count is. */
__noinline __s64 mpi_sum_piece(__u64 serial, __u64 address, __u64 length)
{
    struct mpi_caller *caller = find_caller(serial);
    __u64 sum = 0, signs = 0;

    if (!caller || length > sizeof(caller->scratch) ||
        bpf_probe_read_user(&caller->scratch, length, (void *)address))
        return -1;
    if (caller->signature.count_size == 8) {
        for (__u64 i = 0; i < WAITED_REQUESTS && i < length / 8; i++) {
            sum += caller->scratch.words[i];
            signs |= caller->scratch.words[i] >> 63;
        }
    } else {
        for (__u64 i = 0; i < 2 * WAITED_REQUESTS && i < length / 4; i++) {
            sum += caller->scratch.halves[i];
            signs |= caller->scratch.halves[i] >> 31;
        }
    }
    return sum | -signs;
}

__noinline __s64 mpi_sum_counts(__u64 serial, __u64 array, __u64 length)
{
    const __u64 most = WAITED_REQUESTS * sizeof(__u64);
    __s64 sum = 0;

    for (__u64 done = 0; with_mpi && done < COUNT_PIECES * most; done += most) {
        __u64 rest = length - done;
        __s64 part = mpi_sum_piece(serial, array + done, rest < most ? rest : most);

        if (part < 0)
            break;
        sum += part;
        if (rest <= most)
            return sum;
    }
    return -1;
}

__noinline __s64 mpi_typed_bytes(__u32 pid, __u64 counts, __u64 types, __u64 index,
                                 __u32 count_size)
{
    struct mpi_process *process = find_mpi_process(pid);
    __s64 count = read_count(counts, index, count_size);

    if (!process || !count)
        return 0;
    return known_product(count, mpi_type_size(pid, read_handle(process, types, index)));
}

__noinline __s64 mpi_typed_piece(__u64 serial, __u64 counts, __u64 types, __u64 first, __u64 end)
{
    struct mpi_caller *caller = find_caller(serial);
    __s64 sum = 0;

    for (__u64 i = 0; caller && i < TYPED_PIECE && first + i < end; i++) {
        __s64 part =
            mpi_typed_bytes(caller->pid, counts, types, first + i, caller->signature.count_size);

        if (part < 0)
            return BYTES_UNKNOWN;
        sum += part;
    }
    return sum;
}

__noinline __s64 mpi_sum_typed(__u64 serial, __u64 counts, __u64 types, __u64 ranks)
{
    __s64 sum = 0;

    if (!with_mpi || ranks > COUNT_PIECES * TYPED_PIECE)
        return BYTES_UNKNOWN;
    for (__u64 first = 0; first < COUNT_PIECES * TYPED_PIECE && first < ranks;
         first += TYPED_PIECE) {
        __s64 part = mpi_typed_piece(serial, counts, types, first, ranks);

        if (part < 0)
            return BYTES_UNKNOWN;
        sum += part;
    }
    return sum;
}

/* `counts` and `types` are the arguments: each one value or an array, as `extent` says. */
static __always_inline __s64 extent_bytes(const struct mpi_caller *caller, __u64 serial,
                                          __u32 extent, __u64 counts, __u64 types)
{
    __u32 count_size = caller->signature.count_size;
    __s64 count = count_size == 8 ? (__s64)counts : (__s32)counts;

    if (extent != EXTENT_ONCE) {
        bool is_local = extent == EXTENT_EACH_LOCAL || extent == EXTENT_SUM_LOCAL;
        int fact = extent == EXTENT_OWN ? COMM_RANK : is_local ? COMM_LOCAL_SIZE : COMM_PEERS;
        __s64 number = mpi_comm_fact(caller->pid, caller->call.comm, fact);

        if (number < 0)
            return BYTES_UNKNOWN;
        if (extent == EXTENT_SUM_TYPED)
            return mpi_sum_typed(serial, counts, types, number);
        if (extent == EXTENT_OWN)
            count = read_count(counts, number, count_size);
        else if (extent == EXTENT_SUM_PEERS || extent == EXTENT_SUM_LOCAL)
            count = mpi_sum_counts(serial, counts, number * count_size);
        else
            count *= number;
    }
    return known_product(count, mpi_type_size(caller->pid, types));
}

/* Negative if the argument is lost. */
static __always_inline int is_in_place(const struct thread_state *thread,
                                       const struct mpi_process *process,
                                       const struct mpi_signature *signature)
{
    __u64 buffer;

    if (signature->buffer == NO_ARGUMENT)
        return false;
    return read_argument(thread, signature->buffer, &buffer) ? buffer == IN_PLACE(process) : -1;
}

/* MPI_Sendrecv and its kin have the receive's arguments between the send's tag and communicator. */
static __always_inline bool sends_and_receives(const struct mpi_signature *signature)
{
    return signature->action == ACTION_SEND && signature->comm != signature->tag + 1;
}

__noinline __s64 mpi_call_bytes(__u64 serial)
{
    struct mpi_caller *caller = find_caller(serial);
    struct mpi_process *process = caller ? find_mpi_process(caller->pid) : NULL;
    struct thread_state *thread = process ? find_thread() : NULL;

    if (!thread)
        return BYTES_UNKNOWN;

    /* With its send gone, such a call is no message of 0 bytes. */
    const struct mpi_signature *signature = &caller->signature;
    if (caller->call.partner == RANK_NULL && sends_and_receives(signature))
        return BYTES_NONE;
    /* The root of an intercommunicator has no block of its own to gather or scatter. */
    if (caller->call.partner == RANK_NULL ||
        (signature->buffer != NO_ARGUMENT && caller->call.peer == ROOT(process)))
        return 0;

    int in_place = is_in_place(thread, process, signature);
    struct mpi_data data = in_place ? signature->in_place : signature->data;
    __u64 counts = 1, types, partitions;
    if (in_place < 0 || data.extent == EXTENT_UNKNOWN || !mpi_argument(thread, data.type, &types) ||
        (data.count != NO_ARGUMENT && !read_argument(thread, data.count, &counts)))
        return BYTES_UNKNOWN;

    __s64 bytes = extent_bytes(caller, serial, data.extent, counts, types);
    if (signature->partitions == NO_ARGUMENT)
        return bytes;
    return read_argument(thread, signature->partitions, &partitions)
               ? known_product((__s32)partitions, bytes)
               : BYTES_UNKNOWN;
}
