/* What the BPF programs and the loader share about the trace. */
#pragma once

#ifndef __bpf__
#include <linux/types.h>
#endif

#define TRACE_RING_BYTES (1 << 23)

/* In place of the handle of MPI_COMM_WORLD. No library has a handle of this value. */
#define TRACE_WORLD 1

#define TRACE_ANY_TAG (-1)

/* Saved profiles hold these values. */
enum trace_flag {
    TRACE_REQUEST = 1 << 0,    /* no call: a request that the last call started or completed */
    TRACE_STATUS = 1 << 1,     /* a status was read */
    TRACE_CANCELLED = 1 << 2,  /* and says so */
    TRACE_UNREADABLE = 1 << 3, /* the call failed, or its arguments could not be read */
    TRACE_SEES_ALL = 1 << 4,   /* on MPI_Init: every routine of the library is probed */
    TRACE_NO_MESSAGE = 1 << 5, /* MPI_Improbe found none */
};

/* The fields mean what those of struct trace_event do. */
struct trace_record {
    __u64 start_ns, end_ns, return_address;
    __u32 pid, tid;
    __u32 routine; /* 0: this is a struct trace_loss_record */
    __u32 flags;

    /* Only MPI's records go on. */
    __u64 comm, request, new_comm;
    __s64 bytes;
    __s32 peer, tag, source, source_tag;
    __s32 new_rank, new_size, new_leader;
};

#define PLAIN_RECORD_SIZE __builtin_offsetof(struct trace_record, comm)

/* The calls of a thread that were counted but not traced, since it last told of any. */
struct trace_losses {
    __u64 calls, from_ns, to_ns;
    __u64 mpi_from_ns; /* 0 if none of them was MPI's, apart from those that a gap covers */
};

struct trace_loss_record {
    __u64 unused[3];
    __u32 pid, tid, routine, flags;
    struct trace_losses losses;
};

/* Part of each thread's state. */
struct trace_thread {
    struct trace_record call; /* of MPI, from its entry on */
    __u64 status, flag, new_comm;
};
