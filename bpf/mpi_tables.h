/* MPI's maps, and how a finished call enters them. */
#pragma once

#include "threads.h"

/* Unless the loader sets this, the verifier finds all of MPI's code dead. */
const volatile bool with_mpi;

/* The same for the trace. */
const volatile bool with_trace;

__u32 mpi_epochs[MEMORIES];

TABLE(mpi_signatures, ARRAY, __u32, struct mpi_signature, 1);
TABLE(mpi_processes, HASH, __u32, struct mpi_process, 1);
TABLE(mpi_callers, HASH, __u64, struct mpi_caller, 1);
TABLE(mpi_blank_caller, ARRAY, __u32, struct mpi_caller, 1);
TABLE(mpi_requests, HASH, struct mpi_request_key, struct mpi_call, 1);
TABLE(mpi_regions, HASH, struct mpi_region_key, struct mpi_region_sums, 1);
TABLE(mpi_entries, HASH, struct mpi_key, struct mpi_sums, 1);
TABLE(mpi_pairs, HASH, struct mpi_key, struct mpi_sums, 1);
TABLE(mpi_overflow, HASH, struct mpi_key, struct mpi_sums, 1);

static __always_inline struct mpi_caller *find_caller(__u64 serial)
{
    return with_mpi ? bpf_map_lookup_elem(&mpi_callers, &serial) : NULL;
}

static __always_inline struct mpi_process *find_mpi_process(__u32 pid)
{
    return with_mpi ? bpf_map_lookup_elem(&mpi_processes, &pid) : NULL;
}

/* The sums under caller->key, which are added if they are new; NULL if there is no room. */
static __always_inline struct mpi_sums *get_sums(struct mpi_caller *caller, void *map,
                                                 enum mpi_table table)
{
    struct mpi_sums *sums = bpf_map_lookup_elem(map, &caller->key);

    if (sums)
        return sums;
    caller->fresh.previous = caller->last[table];
    if (bpf_map_update_elem(map, &caller->key, &caller->fresh, BPF_NOEXIST))
        return NULL;
    caller->last[table] = caller->key;
    return bpf_map_lookup_elem(map, &caller->key);
}

static __always_inline void add_to_sums(struct mpi_sums *sums, const struct mpi_call *call)
{
    __u64 ns = call->ns;

    sums->calls++;
    if (call->bytes == BYTES_UNKNOWN)
        sums->unsized_calls++;
    else if (call->bytes > 0)
        sums->bytes += call->bytes;
    if (call->ns == NOT_TIMED)
        return;
    sums->total_ns += ns;
    if (!sums->timed_calls++ || ns < sums->min_ns)
        sums->min_ns = ns;
    if (ns > sums->max_ns)
        sums->max_ns = ns;
}

static __always_inline void add_finished(struct mpi_caller *caller, void *map, enum mpi_table table)
{
    struct mpi_sums *sums = get_sums(caller, map, table);

    if (!sums) {
        caller->key.region = REGION_NONE;
        caller->key.bucket = BYTES_ANY;
        caller->key.partner = RANK_UNKNOWN;
        sums = get_sums(caller, &mpi_overflow, TABLE_OVERFLOW);
    }
    if (sums)
        add_to_sums(sums, &caller->finished);
}

/* Every call passes through here once, in caller->finished, with all that is learnt about it. */
__noinline int record_mpi_call(__u64 serial)
{
    struct mpi_caller *caller = find_caller(serial);

    if (!caller)
        return 0;

    const struct mpi_call *call = &caller->finished;
    caller->key.row = call->row;
    caller->key.region = call->region;
    caller->key.bucket = call_bucket(call);
    caller->key.partner = call->partner;
    add_finished(caller, &mpi_entries, TABLE_ENTRIES);
    return 0;
}

/* And every message through here. One call of MPI_Startall can send many. */
__noinline int record_mpi_message(__u64 serial)
{
    struct mpi_caller *caller = find_caller(serial);

    if (!caller || !caller->finished.is_send)
        return 0;
    caller->key.row = serial;
    caller->key.region = caller->key.bucket = 0;
    caller->key.partner = caller->finished.partner;
    add_finished(caller, &mpi_pairs, TABLE_PAIRS);
    return 0;
}
