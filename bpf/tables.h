/* The maps, and the way events leave the kernel. */
#pragma once

#include "vmlinux.h"

#include <bpf/bpf_core_read.h>
#include <bpf/bpf_helpers.h>

#include "maps.h"

#define TABLE(name, kind, key_type, value_type, entries)                                           \
    struct {                                                                                       \
        __uint(type, BPF_MAP_TYPE_##kind);                                                         \
        __uint(max_entries, entries);                                                              \
        __type(key, key_type);                                                                     \
        __type(value, value_type);                                                                 \
    } name SEC(".maps")

#define RING(name, bytes)                                                                          \
    struct {                                                                                       \
        __uint(type, BPF_MAP_TYPE_RINGBUF);                                                        \
        __uint(max_entries, bytes);                                                                \
    } name SEC(".maps")

#define EVENT_RING_BYTES (1 << 20)
#define SAMPLE_RING_BYTES (1 << 21)

/* The loader sizes the tables that have one entry here. */
TABLE(kill_switch, ARRAY, __u32, struct kill_switch, 1);
TABLE(probes, ARRAY, __u32, struct probe, MAX_PROBES);
TABLE(cookies, HASH, struct cookie_key, __u64, 1);
TABLE(processes, HASH, __u32, struct process_state, 1);
TABLE(grants, HASH, __u32, struct grant, 1);
TABLE(standings, HASH, __u32, struct standing, 1);
TABLE(known_files, HASH, struct file_key, struct known_file, 1);
TABLE(static_programs, HASH, struct program_key, __u32, 64);
TABLE(threads, HASH, __u64, struct thread_state, 1);
TABLE(rows, HASH, __u64, struct row, 1);
TABLE(callers, HASH, struct caller_key, struct caller, 1);
TABLE(shapes, HASH, struct row_part, struct shape_entry, 1);
TABLE(recipes, ARRAY, __u32, struct recipe, MAX_RECIPES);
TABLE(plans, HASH, struct plan_key, struct plan, 1);
/* By probe: the distance to BLACS's table of grids, or a planner's probe of fftw_destroy_plan. */
TABLE(companions, LRU_HASH, __u32, __s64, 4096);
TABLE(cuts, LRU_HASH, __u64, __u64, 16384);
TABLE(landings_asked, LRU_HASH, struct row_part, __u32, 4096);
TABLE(last_ticks, PERCPU_ARRAY, __u32, __u64, 1);
RING(events, EVENT_RING_BYTES);
RING(samples, SAMPLE_RING_BYTES);

struct control control;

/* New entries start as copies of these, which are too large for the stack. */
static struct thread_state blank_thread;
static struct row blank_row;
static struct caller blank_caller;
static struct shape_entry blank_shape;

static __always_inline struct task_struct *current_task(void)
{
    return (struct task_struct *)bpf_get_current_task();
}

static __always_inline struct kill_switch *the_switch(void)
{
    __u32 zero = 0;

    return bpf_map_lookup_elem(&kill_switch, &zero);
}

/* From then on the maps stay as they are, for the loader to read. */
static __always_inline bool has_ended(void)
{
    struct kill_switch *flipped = the_switch();

    return !flipped || flipped->state == SWITCH_ENDED;
}

/* The caller fills in the rest and submits it. `size` is a constant. */
static __always_inline void *new_long_event(enum event_kind kind, __u32 pid, __u64 size)
{
    struct event *event = bpf_ringbuf_reserve(&events, size, 0);

    if (!event) {
        __sync_fetch_and_add(&control.lost_events, 1);
        return NULL;
    }
    event->time_ns = bpf_ktime_get_ns();
    event->kind = kind;
    event->pid = pid;
    return event;
}

static __always_inline struct event *new_event(enum event_kind kind, __u32 pid)
{
    return new_long_event(kind, pid, sizeof(struct event));
}

/* By itself the kernel wakes only a reader that has nothing left to read. */
static __always_inline void submit_urgent(struct event *event)
{
    bpf_ringbuf_submit(event, BPF_RB_FORCE_WAKEUP);
}

/* For news of a process's life. */
static __always_inline void submit_news(void *event)
{
    __u64 wakeup = 0;

    if (control.batching)
        wakeup = bpf_ringbuf_query(&events, BPF_RB_AVAIL_DATA) > EVENT_RING_BYTES / 8
                     ? BPF_RB_FORCE_WAKEUP
                     : BPF_RB_NO_WAKEUP;
    bpf_ringbuf_submit(event, wakeup);
}

static __always_inline void send_routine_event(enum event_kind kind, __u32 pid, __u32 routine,
                                               __u64 address)
{
    struct event *event = new_event(kind, pid);

    if (!event)
        return;
    event->routine = routine;
    event->address = address;
    submit_urgent(event);
}
