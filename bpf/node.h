/* Which processes belong to a scope that is a whole node, or a cgroup of it. */
#pragma once

#include "threads.h"

#define MAX_CGROUP_DEPTH 32

/* The level of the scope's cgroup, if the task is below it; else -1. */
__noinline int level_of_scope(__u64 task_address)
{
    struct task_struct *task = (struct task_struct *)task_address;
    struct cgroup *cgroup = BPF_CORE_READ(task, cgroups, dfl_cgrp);

    if (!control.whole_node || BPF_CORE_READ(task, flags) & PF_KTHREAD)
        return -1;
    if (!control.cgroup)
        return 0;
    for (int i = 0; cgroup && i < MAX_CGROUP_DEPTH; i++) {
        if (BPF_CORE_READ(cgroup, kn, id) == control.cgroup)
            return BPF_CORE_READ(cgroup, level);
        cgroup = BPF_CORE_READ(cgroup, self.parent, cgroup);
    }
    return -1;
}

static __always_inline bool is_on_node(struct task_struct *task)
{
    return level_of_scope((__u64)task) >= 0;
}

static __always_inline __u32 uid_of(struct task_struct *task)
{
    return BPF_CORE_READ(task, real_cred, uid.val);
}

/* Adds a process to the scope. `parent` is 0 unless it was just forked from one of the scope. */
__noinline int admit(__u64 task_address, __u32 parent)
{
    struct task_struct *task = (struct task_struct *)task_address, *current = current_task();
    const struct process_state *inherited = bpf_map_lookup_elem(&processes, &parent);
    struct process_state process = {.uid = uid_of(task), .owes_environment = control.whole_node};
    __u32 pid = visible_pid(task);

    if (inherited) {
        process.execs = inherited->execs;
        process.owes_environment = inherited->owes_environment;
    }
    if (bpf_map_update_elem(&processes, &pid, &process, BPF_ANY)) {
        __sync_fetch_and_add(&control.lost_processes, 1);
        return 0;
    }

    struct grant *grant = bpf_map_lookup_elem(&grants, &parent);
    struct standing *standing = bpf_map_lookup_elem(&standings, &parent);
    if (!grant || bpf_map_update_elem(&grants, &pid, grant, BPF_ANY))
        bpf_map_delete_elem(&grants, &pid);
    if (!standing || bpf_map_update_elem(&standings, &pid, standing, BPF_ANY))
        bpf_map_delete_elem(&standings, &pid);

    struct event *event = new_event(EVENT_FORK, pid);
    if (!event)
        return 0;
    event->parent = parent;
    event->uid = process.uid;
    event->in_other_cgroup = BPF_CORE_READ(task, cgroups) != BPF_CORE_READ(current, cgroups);
    /* Only /proc tells that cgroup, and only while the process lives. */
    if (!parent || event->in_other_cgroup)
        submit_urgent(event);
    else
        submit_news(event);
    return 0;
}

/* The path goes with the news, since a short process is gone before /proc could be asked. */
SEC("raw_tp/cgroup_attach_task")
int on_move(struct bpf_raw_tracepoint_args *context)
{
    struct cgroup *cgroup = (struct cgroup *)context->args[0];
    struct task_struct *task = (struct task_struct *)context->args[2];
    int level = level_of_scope((__u64)task);
    __u32 pid = visible_pid(task);

    if (level < 0 || !pid || has_ended() || BPF_CORE_READ(task, flags) & PF_EXITING)
        return 0;
    if (!bpf_map_lookup_elem(&processes, &pid)) {
        admit((__u64)task, 0);
        __sync_fetch_and_add(&control.scope_version, 1);
    }

    struct move_event *move = new_long_event(EVENT_MOVED, pid, sizeof(*move));
    if (!move)
        return 0;
    move->hierarchy = BPF_CORE_READ(cgroup, root, hierarchy_id);
    move->levels = move->hierarchy ? 0 : level;
    bpf_probe_read_kernel_str(move->path, sizeof(move->path), (void *)context->args[1]);
    submit_news(move);
    return 0;
}
