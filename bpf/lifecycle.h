/* Follows the scope through fork, exec and exit. */
#pragma once

#include "budget.h"
#include "frames.h"
#include "grants.h"
#include "node.h"

/* Set by the loader if the kernel has bpf_task_pt_regs. */
const volatile bool has_user_registers;

static __always_inline bool read_user_registers(struct pt_regs *regs)
{
    if (!has_user_registers)
        return false;
    return !bpf_probe_read_kernel(regs, sizeof(*regs),
                                  (void *)bpf_task_pt_regs(bpf_get_current_task_btf()));
}

/* Hands the thread to the loader, which collects and deletes its rows. */
static __always_inline void retire_thread(__u64 key)
{
    struct thread_state *thread = bpf_map_lookup_elem(&threads, &key);

    if (!thread)
        return;
    charge_process(thread, thread->summary.cost_ns - thread->budget.settled_cost_ns);

    struct event *event = new_event(EVENT_THREAD_END, thread->summary.id.pid);
    if (event) {
        event->thread = thread->summary;
        submit_news(event);
    }
    bpf_map_delete_elem(&threads, &key);
}

static __always_inline void end_unfinished_calls(__u64 sp, bool was_killed)
{
    for (int i = 0; i < MAX_FRAMES; i++)
        if (!end_unfinished_call(sp, was_killed))
            break;
}

static __always_inline void send_process_event(enum event_kind kind, __u32 pid,
                                               const struct process_state *process, bool urgent)
{
    struct event *event = new_event(kind, pid);

    if (!event)
        return;
    event->process = *process;
    if (urgent)
        submit_urgent(event);
    else
        submit_news(event);
}

SEC("raw_tp/sched_process_fork")
int on_fork(struct bpf_raw_tracepoint_args *context)
{
    struct task_struct *child = (struct task_struct *)context->args[1];

    if (BPF_CORE_READ(child, pid) != BPF_CORE_READ(child, tgid))
        return 0;

    __u32 parent_pid = visible_pid(current_task()), pid = visible_pid(child);
    struct process_state *parent = bpf_map_lookup_elem(&processes, &parent_pid);
    if (pid && (control.whole_node ? is_on_node(child) : parent != NULL))
        admit((__u64)child, parent ? parent_pid : 0);
    return 0;
}

/* Several threads can find that none is left; the one whose deletion succeeds reports it. */
__noinline int dismiss(__u32 pid)
{
    const struct process_state *process = bpf_map_lookup_elem(&processes, &pid);

    if (!process)
        return 0;

    /* In a frame of its own: the callers' stacks have no room for it. */
    struct process_state last = *process;
    if (bpf_map_delete_elem(&processes, &pid))
        return 0;
    bpf_map_delete_elem(&grants, &pid);
    bpf_map_delete_elem(&standings, &pid);
    send_process_event(EVENT_EXIT, pid, &last, false);
    return 0;
}

SEC("raw_tp/sched_process_exec")
int on_exec(struct bpf_raw_tracepoint_args *context)
{
    __u32 pid = visible_pid(current_task());
    __u32 tid_before = context->args[1];

    if (has_ended())
        return 0;
    end_unfinished_calls(0, false);
    retire_thread((bpf_get_current_pid_tgid() & ~0xffffffffULL) | tid_before);

    struct process_state *process = bpf_map_lookup_elem(&processes, &pid);
    bool on_node = is_on_node(current_task());
    if (!process && on_node && pid)
        admit((__u64)current_task(), 0);
    if (!process)
        return 0;
    if (control.whole_node && !on_node) {
        dismiss(pid);
        return 0;
    }
    process->execs++;
    process->uid = uid_of(current_task());
    process->before_exec = false;
    process->owes_environment = control.whole_node;
    process->inspections = 0;
    grant_static_program(pid, process->execs);
    /* A new program may be gone, or out of reach, by the next batch. */
    send_process_event(EVENT_EXEC, pid, process, control.batching && !runs_known_program());
    return 0;
}

/* An atomic OR needs Linux 5.12. Without one, threads that end at the same instant may lose a bit.
 */
static __always_inline void add_processors(struct process_state *process, struct task_struct *task)
{
    const __u64 *mask = (const __u64 *)__builtin_preserve_access_index(&task->cpus_mask);

    for (__u32 i = 0; i < PROCESSOR_WORDS; i++) {
        __u64 word;

        if ((i + 1) * sizeof(word) <= bpf_core_field_size(task->cpus_mask) &&
            !bpf_probe_read_kernel(&word, sizeof(word), mask + i) && word & ~process->processors[i])
            process->processors[i] |= word;
    }
}

SEC("raw_tp/sched_process_exit")
int on_exit(void *context __attribute__((unused)))
{
    struct task_struct *task = current_task();

    if (has_ended())
        return 0;
    if (find_thread()) {
        struct pt_regs regs;

        end_unfinished_calls(read_user_registers(&regs) ? REGS_SP(&regs) : 0,
                             BPF_CORE_READ(task, exit_code) & 0x7f);
        retire_thread(bpf_get_current_pid_tgid());
    }

    __u32 pid = visible_pid(task);
    struct process_state *process = bpf_map_lookup_elem(&processes, &pid);
    if (!process)
        return 0;
    __sync_fetch_and_add(&process->user_ns, BPF_CORE_READ(task, utime));
    __sync_fetch_and_add(&process->system_ns, BPF_CORE_READ(task, stime));
    __sync_fetch_and_add(&process->queued_ns, queue_wait_ns());
    add_processors(process, task);
    if (BPF_CORE_READ(task, signal, live.counter))
        return 0;
    process->life_ns = bpf_ktime_get_ns() - BPF_CORE_READ(task, group_leader, start_time);
    process->peak_pages = BPF_CORE_READ(task, signal, maxrss);
    dismiss(pid);
    return 0;
}
