/* What the BPF programs and the loader share about MPI. */
#pragma once

#ifndef __bpf__
#include <linux/types.h>
#endif

/* ---- Routines: written by the loader, by probe.mpi_call ---- */

enum mpi_action {
    ACTION_OTHER,
    ACTION_SEND,
    ACTION_RECEIVE,
    ACTION_READ, /* of a file: the status tells how much came */
    ACTION_COMPLETE,
    ACTION_START,
    ACTION_FREE,
    ACTION_DUPLICATE,
    ACTION_FREE_COMM,
    ACTION_PCONTROL,
    ACTION_INIT,
    ACTION_FINALIZE,
};

/* How a count and a type make a call's bytes. */
enum mpi_extent {
    EXTENT_NONE,
    EXTENT_UNKNOWN,
    EXTENT_ONCE,
    EXTENT_EACH_PEER,  /* once for each rank that can be addressed */
    EXTENT_EACH_LOCAL, /* once for each rank of the caller's own group */
    EXTENT_OWN,        /* the caller's element of an array of counts */
    EXTENT_SUM_PEERS,  /* all its elements */
    EXTENT_SUM_LOCAL,
    EXTENT_SUM_TYPED, /* the same, with an array of types */
};

#define NO_ARGUMENT 0xff

struct mpi_data {
    __u8 extent;
    __u8 count, type;
};

/* From `data` on, the numbers are places in the list of arguments, or NO_ARGUMENT. */
struct mpi_signature {
    __u8 action;
    __u8 is_persistent;
    __u8 count_size;
    struct mpi_data data, in_place; /* the second holds if `buffer` is MPI_IN_PLACE */
    __u8 buffer, partitions, peer, tag, comm, status;
    __u8 request, new_comm; /* which the call makes */
    __u8 requests, request_count, flag, done_count, indices;
    /* For the trace alone. */
    __u8 source, source_tag, source_status, found; /* of a receive or probe */
    __u8 handle;                                   /* that it frees or cancels */
    __u8 traced_comm;                              /* that it makes */
};

/* ---- Processes, by pid ---- */

enum mpi_abi {
    ABI_UNKNOWN,
    ABI_OPEN_MPI,
    ABI_MPICH,
};

/* Where MPICH keeps the objects of one kind. */
struct mpich_pool {
    __u64 builtin, direct; /* arrays */
    __u64 blocks;          /* a pointer to an array of pointers to further arrays */
    __u64 stride;
};

/* What the library's own code tells of its objects. An offset of 0 is not known. */
struct mpi_layout {
    __u32 abi;
    __u32 type_size, comm_rank;
    /* In MPICH, sizes; in Open MPI, pointers to groups, which have theirs at `group_size`. */
    __u32 comm_local, comm_peers, group_size;
    __u64 world_pointer; /* Open MPI's */
    struct mpich_pool types, comms;
    __u64 code_start,
        code_size; /* of the library, unless the program's calls come from there too */
};

/* What MPI_COMM_WORLD shows once MPI is initialised. */
struct mpi_world {
    __u64 handle;
    __s32 rank, size; /* size is 0 until all of this is known */
    __u32 members; /* the offset of MPICH's rank map, or of the process list in Open MPI's group */
    __u32 name, job; /* Open MPI: the offset of a process's name, and the job in our own */
};

/* A region is known by a hash of its name, or is one of these. */
#define REGION_NONE 0
#define REGION_UNKNOWN 1

struct mpi_process {
    struct mpi_layout layout;
    __u32 execs;
    __u8 sees_requests; /* all routines of the group are probed */

    /* Written by the BPF side. */
    __u8 has_called, has_regions, has_requests, missed_region;
    __u8 lost_region; /* an opening was seen, but could not be recorded */
    struct mpi_world world;
    __u64 init_ns, finalize_ns;
    __u64 first_call_ns; /* of the program's own, other than MPI_Init */
    __u64 region;        /* the main thread's */
    __u32 region_epoch, first_region_epoch;
};

/* What is remembered from call to call is void once a call that changes it may have gone unseen.
 * Each kind has an epoch, which is odd while that can happen. */
enum mpi_memory {
    MEMORY_RECEIVES,
    MEMORY_PERSISTENT,
    MEMORY_DUPLICATES,
    MEMORY_REGIONS,
    MEMORIES,
};

/* ---- Calls ---- */

/* In place of a number of bytes. */
#define BYTES_UNKNOWN (-1)
#define BYTES_NONE (-2)
#define BYTES_ANY (-3) /* in the key of an overflow entry */
#define BYTES_UP_TO                                                                                \
    (-4) /* in a key, less the bucket of a buffer: unknown, but they fit in that                   \
          */

/* In place of a world rank. The values are those of enum mpi_partner. */
#define RANK_NONE (-1)
#define RANK_UNKNOWN (-2)
#define RANK_NULL (-3)
#define RANK_ANY (-4)

#define NOT_TIMED (-1)

struct mpi_call {
    __u64 row, region;
    __u64 comm; /* the handle; 0 if there is none */
    __s64 bytes, ns;
    __s64 room; /* in the buffer of a receive; not positive if that is unknown */
    __s32 partner;
    __s32 peer, tag; /* as the program gave them */
    __u32 is_send;
    __u32 pid, epoch; /* while it is kept under a request */
};

/* A receive is kept under its thread's serial until a status tells what came. A persistent request,
 * or a duplicate of MPI_COMM_WORLD, is kept under the pid, which no serial equals. */
struct mpi_request_key {
    __u64 owner, handle;
};

enum mpi_table {
    TABLE_ENTRIES,
    TABLE_PAIRS, /* the routine, region and bucket of their keys are 0 */
    TABLE_OVERFLOW,
    MPI_TABLES,
};

struct mpi_key {
    __u64 row, region;
    __s64 bucket, partner;
};

/* Keeps the top three bits, and a BYTES_ value whole. Without branches, for the verifier's sake. */
static inline __attribute__((always_inline)) __s64 size_bucket(__s64 bytes)
{
    __s64 below = bytes >> 3;

    for (int shift = 1; shift < 64; shift *= 2)
        below |= below >> shift;
    return bytes & ~(below & ~(bytes >> 63));
}

static inline __attribute__((always_inline)) __s64 call_bucket(const struct mpi_call *call)
{
    return call->bytes == BYTES_UNKNOWN && call->room > 0 ? BYTES_UP_TO - size_bucket(call->room)
                                                          : size_bucket(call->bytes);
}

struct mpi_sums {
    __u64 calls, timed_calls, total_ns, min_ns, max_ns, bytes, unsized_calls;
    struct mpi_key previous; /* of the same thread and table; a row of 0 ends the chain */
};

/* ---- Regions ---- */

#define REGION_NAME_SIZE 64
#define REGION_DEPTH 16 /* a power of two */

struct mpi_region_key {
    __u64 pid, region;
};

struct mpi_region_sums {
    __u64 entries;
    __u64 open;    /* in so many threads */
    __u64 wall_ns; /* the times of closing, less those of opening */
    __u64 epoch;
    __u64 was_closed; /* until then, the name may be whatever lay behind MPI_Pcontrol(1) */
    char name[REGION_NAME_SIZE];
};

/* ---- Threads, by serial ---- */

#define WAITED_REQUESTS 256 /* a power of two */

struct mpi_caller {
    __u32 pid;   /* 0 until the loader has described the process */
    __u32 depth; /* of the open call's frame; 0 if none is open */
    struct mpi_signature signature;
    struct mpi_call call;
    /* The arguments that are needed when the call returns. */
    __u64 status, request, new_comm, flag, done_count, indices;
    __s32 request_count;
    __u32 kept_receives;
    __u64 init_ns; /* MPI_Init can return before the loader has described the process */

    /* Working space, for which the stack has no room. */
    __u32 status_fields[6];
    struct mpi_call finished;
    struct mpi_key key, last[MPI_TABLES];
    struct mpi_sums fresh;

    __u64 regions[REGION_DEPTH];
    __u32 region_count, region_epoch;
    union {
        __u64 words[WAITED_REQUESTS];
        __u32 halves[2 * WAITED_REQUESTS];
        struct mpi_region_sums region;
    } scratch;
};

/* Part of each thread's summary. */
struct mpi_summary {
    __u64 is_caller;
};
