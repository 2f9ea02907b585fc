/* Sends the loader the current process's environment, for its job and rank. */
#pragma once

#include "tables.h"

/* Returns whether there is more. */
__noinline int send_environment_piece(__u32 pid, __u32 offset)
{
    struct task_struct *task = current_task();
    __u64 start = BPF_CORE_READ(task, mm, env_start);
    __u64 total = BPF_CORE_READ(task, mm, env_end) - start, size = total - offset;

    /* The ranks of a job start together, and must leave the ring's room to news that has no other
     * way. */
    if (total <= offset || total > MAX_ENVIRONMENT_PIECES * (__u64)ENVIRONMENT_PIECE ||
        bpf_ringbuf_query(&events, BPF_RB_AVAIL_DATA) + size > EVENT_RING_BYTES / 4)
        return false;

    struct environment_event *piece = new_long_event(EVENT_ENVIRONMENT, pid, sizeof(*piece));
    if (!piece)
        return false;
    /* The barrier keeps the bound where the verifier sees it. */
    barrier_var(size);
    if (size > ENVIRONMENT_PIECE)
        size = ENVIRONMENT_PIECE;
    piece->offset = offset;
    piece->total = total;
    piece->size = bpf_probe_read_user(piece->text, size, (void *)start + offset) ? 0 : size;
    submit_news(piece);
    return true;
}

static __always_inline void send_environment(__u32 pid)
{
    for (__u32 i = 0; i < MAX_ENVIRONMENT_PIECES; i++)
        if (!send_environment_piece(pid, i * ENVIRONMENT_PIECE))
            break;
}
