/* The state of the current thread, and its rows.
 *
 * Here and in the other files, a function that is not static is off the hot path. The verifier
 * checks such a function once, however often it is called, but it can take no pointer to a map. */
#pragma once

#include "environment.h"
#include "tables.h"

#define MAX_NAMESPACE_DEPTH 8

/* A task's id in the loader's pid namespace; 0 if it has none there. */
__noinline int visible_id(__u64 task_address)
{
    struct task_struct *task = (struct task_struct *)task_address;
    struct pid *pid = BPF_CORE_READ(task, thread_pid);
    __u32 levels = BPF_CORE_READ(pid, level);
    struct upid *numbers = __builtin_preserve_access_index(&pid->numbers[0]);

    for (__u32 level = 0; level < MAX_NAMESPACE_DEPTH && level <= levels; level++) {
        struct upid *number = (void *)numbers + level * bpf_core_type_size(struct upid);

        if (BPF_CORE_READ(number, ns, ns.inum) == control.pid_namespace)
            return BPF_CORE_READ(number, nr);
    }
    return 0;
}

static __always_inline __u32 visible_pid(struct task_struct *task)
{
    return visible_id((__u64)BPF_CORE_READ(task, group_leader));
}

/* How long the current thread has waited for a processor so far. */
static __always_inline __u64 queue_wait_ns(void)
{
    struct task_struct *task = current_task();

    if (!bpf_core_field_exists(task->sched_info.run_delay))
        return 0;
    return BPF_CORE_READ(task, sched_info.run_delay);
}

/* The address that a uretprobe puts in place of a return address. */
static __always_inline __u64 trampoline_address(void)
{
    struct task_struct *task = current_task();

    return BPF_CORE_READ(task, mm, uprobes_state.xol_area, vaddr);
}

static __always_inline struct thread_state *find_thread(void)
{
    __u64 key = bpf_get_current_pid_tgid();

    return bpf_map_lookup_elem(&threads, &key);
}

static __always_inline struct process_state *current_process(void)
{
    __u32 pid = visible_pid(current_task());
    struct process_state *process = bpf_map_lookup_elem(&processes, &pid);

    return process && !process->before_exec ? process : NULL;
}

static __always_inline struct standing *standing_of(__u32 pid, const struct process_state *process)
{
    struct standing *standing = bpf_map_lookup_elem(&standings, &pid);

    return standing && standing->execs == process->execs ? standing : NULL;
}

/* A node's other threads, which can be very many, must not fill the table. */
static __always_inline bool is_worth_sampling(void)
{
    struct process_state *process = current_process();
    struct standing *standing = process ? standing_of(visible_pid(current_task()), process) : NULL;

    return control.whole_node ? standing && !standing->excluded : process != NULL;
}

__noinline int refresh_standing(void)
{
    struct thread_state *thread = find_thread();

    if (!thread)
        return 0;
    thread->scope_version = control.scope_version;

    struct process_state *process = current_process();
    if (!process)
        return 0;

    struct standing *standing = standing_of(thread->summary.id.pid, process);
    if (!thread->summary.in_scope)
        __sync_fetch_and_add(&process->threads, 1);
    thread->summary.in_scope = true;
    thread->muted = process->limited_ns || (standing && standing->excluded);
    if (process->owes_environment && !thread->muted) {
        process->owes_environment = false;
        send_environment(thread->summary.id.pid);
    }
    return 0;
}

/* Threads outside the scope get a state too, when they hit a probe: their cost counts. */
__noinline int add_thread(int for_sample)
{
    struct task_struct *task = current_task();
    __u64 key = bpf_get_current_pid_tgid();

    if ((for_sample && !is_worth_sampling()) || BPF_CORE_READ(task, flags) & PF_EXITING ||
        bpf_map_update_elem(&threads, &key, &blank_thread, BPF_NOEXIST))
        return 0;

    struct thread_state *thread = find_thread();
    if (!thread)
        return 0;

    __u64 start = BPF_CORE_READ(task, start_time);
    if (start < control.start_ns)
        start = control.start_ns;
    thread->summary.id.pid = visible_pid(task);
    thread->summary.id.tid = visible_id((__u64)task);
    thread->summary.id.serial =
        key << (64 - TID_BITS) | bpf_ktime_get_ns() << (TID_BITS + ROUTINE_BITS) >> TID_BITS;
    thread->summary.start_ns = start;
    thread->budget.credit_ns = control.allowance_ns;
    thread->budget.settled_ns = start;
    thread->budget.settled_wait_ns = thread->sampled_wait_ns = queue_wait_ns();
    refresh_standing();
    return 1;
}

static __always_inline struct thread_state *get_thread(bool for_sample)
{
    struct thread_state *thread = find_thread();

    if (thread && thread->scope_version != control.scope_version)
        refresh_standing();
    if (thread)
        return thread;
    add_thread(for_sample);
    return find_thread();
}

static __always_inline struct row *find_row(struct thread_state *thread, __u32 routine)
{
    __u64 key = ROW_KEY(thread->summary.id, routine);

    return bpf_map_lookup_elem(&rows, &key);
}

static __always_inline struct row *get_row(struct thread_state *thread, __u32 routine)
{
    __u64 key = ROW_KEY(thread->summary.id, routine);
    struct row *row = bpf_map_lookup_elem(&rows, &key);

    if (row)
        return row;
    bpf_map_update_elem(&rows, &key, &blank_row, BPF_NOEXIST);
    row = bpf_map_lookup_elem(&rows, &key);
    if (row) {
        row->previous = thread->summary.last_row;
        row->window--;
        thread->summary.last_row = routine;
    }
    return row;
}

static __always_inline struct frame *frame_at(struct thread_state *thread, __u64 index)
{
    /* The barrier keeps the compiler from dropping the mask that the verifier needs to see. */
    barrier_var(index);
    return &thread->frames[index & (MAX_FRAMES - 1)];
}

static __always_inline struct frame *top_frame(struct thread_state *thread)
{
    return thread->depth ? frame_at(thread, thread->depth - 1) : NULL;
}
