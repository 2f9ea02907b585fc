/* Whether a process may have uretprobes. */
#pragma once

#include "threads.h"

/* A program that keeps changing its code, or has a great many mappings, is left to the loader. */
#define MAX_INSPECTIONS 16
#define MAX_INSPECTED_MAPPINGS 4096

#define MINOR_BITS 20

static __always_inline struct known_file *find_known_file(struct inode *inode)
{
    __u32 device = BPF_CORE_READ(inode, i_sb, s_dev);
    struct file_key key = {BPF_CORE_READ(inode, i_ino), device >> MINOR_BITS,
                           device & ((1 << MINOR_BITS) - 1)};

    return bpf_map_lookup_elem(&known_files, &key);
}

static __always_inline struct inode *program_inode(void)
{
    struct task_struct *task = current_task();

    return BPF_CORE_READ(task, mm, exe_file, f_inode);
}

__noinline int runs_known_program(void)
{
    return find_known_file(program_inode()) != NULL;
}

static __always_inline void grant_static_program(__u32 pid, __u32 execs)
{
    struct task_struct *task = current_task();
    struct inode *inode = program_inode();
    struct program_key key = {BPF_CORE_READ(inode, i_ino), BPF_CORE_READ(inode, i_size)};
    struct grant grant = {BPF_CORE_READ(task, mm, exec_vm), execs};

    if (bpf_map_lookup_elem(&static_programs, &key))
        bpf_map_update_elem(&grants, &pid, &grant, BPF_ANY);
}

/* The loader tries the object that has this on a whole node. Another is needed, since libbpf may
 * refuse an object for naming a function that the kernel lacks. */
#ifdef WITH_INSPECTION
extern int bpf_iter_task_vma_new(struct bpf_iter_task_vma *mappings, struct task_struct *task,
                                 __u64 address) __ksym;
extern struct vm_area_struct *bpf_iter_task_vma_next(struct bpf_iter_task_vma *mappings) __ksym;
extern void bpf_iter_task_vma_destroy(struct bpf_iter_task_vma *mappings) __ksym;

static __always_inline bool is_safe_file(struct file *file)
{
    struct inode *inode = BPF_CORE_READ(file, f_inode);
    const struct known_file *known = find_known_file(inode);

    return known && !known->is_hazard && known->size == BPF_CORE_READ(inode, i_size) &&
           known->modified_s == BPF_CORE_READ(inode, i_mtime_sec) &&
           known->modified_ns == BPF_CORE_READ(inode, i_mtime_nsec);
}

/* The pages of the process's code, as the kernel counts them; 0 unless all its files are safe. */
static __always_inline __u64 count_safe_pages(struct task_struct *task)
{
    struct bpf_iter_task_vma mappings;
    struct vm_area_struct *mapping;
    __u64 bytes = 0;

    /* If this fails, there is no next mapping. */
    bpf_iter_task_vma_new(&mappings, task, 0);
    while ((mapping = bpf_iter_task_vma_next(&mappings))) {
        __u64 flags = mapping->vm_flags;

        if (!(flags & VM_EXEC))
            continue;

        struct file *file = BPF_CORE_READ(mapping, vm_file);
        if (file && !is_safe_file(file)) {
            bytes = 0;
            break;
        }
        if (!(flags & VM_WRITE))
            bytes += mapping->vm_end - mapping->vm_start;
    }
    bpf_iter_task_vma_destroy(&mappings);
    return bytes / PAGE_SIZE;
}

/* Does the loader's vetting, with what the loader knows of each file. A walk that was cut short, or
 * that met a change, does not add up to `pages`. */
static __always_inline bool inspect(struct thread_state *thread, struct process_state *process,
                                    __u32 pages)
{
    struct task_struct *task = bpf_get_current_task_btf();
    struct grant grant = {pages, process->execs};
    __u32 pid = thread->summary.id.pid;
    __u64 start_ns = bpf_ktime_get_ns();

    if (process->inspections > MAX_INSPECTIONS || task->mm->map_count > MAX_INSPECTED_MAPPINGS ||
        (control.has_exclusions && !standing_of(pid, process)))
        return false;

    __u64 trampoline_pages = task->mm->uprobes_state.xol_area != NULL;
    bool safe = count_safe_pages(task) == pages + trampoline_pages;

    thread->summary.cost_ns += bpf_ktime_get_ns() - start_ns;
    if (safe)
        bpf_map_update_elem(&grants, &pid, &grant, BPF_ANY);
    return safe;
}

#else
#define inspect(thread, process, pages) false
#endif

__noinline int ask_for_vetting(__u32 pid)
{
    send_routine_event(EVENT_UNVETTED, pid, 0, 0);
    return 0;
}

__noinline int refresh_grant(__u32 pages)
{
    struct thread_state *thread = find_thread();

    if (!thread)
        return 0;

    __u32 pid = thread->summary.id.pid;
    thread->grants_version = control.grants_version;
    struct process_state *process = bpf_map_lookup_elem(&processes, &pid);
    struct grant *grant = bpf_map_lookup_elem(&grants, &pid);
    __u32 granted = process && grant && grant->execs == process->execs ? grant->code_pages : 0;

    if (thread->granted_pages && !granted)
        thread->examined_pages = 0;
    thread->granted_pages = granted;
    if (!process || pages == thread->granted_pages || pages == thread->examined_pages)
        return 0;
    thread->examined_pages = pages;

    bool has_turns = process->inspections <= MAX_INSPECTIONS;
    process->inspections += has_turns;
    /* The loader does not hear of mappings that go, and on a whole node may put off the rest. */
    if (inspect(thread, process, pages))
        thread->granted_pages = pages;
    else if (pages < thread->granted_pages || (control.whole_node && has_turns))
        ask_for_vetting(pid);
    return 0;
}

/* Only session programs call this, and their kernels all have the helper. */
static __always_inline bool may_have_uretprobe(struct thread_state *thread, bool *is_first)
{
    struct task_struct *task = bpf_get_current_task_btf();
    struct mm_struct *mm = task->mm;

    *is_first = !mm->uprobes_state.xol_area;

    if (control.seccomp_is_fatal && bpf_core_field_exists(task->seccomp.mode) && task->seccomp.mode)
        return false;
    if (control.skip_grants)
        return true;

    /* The kernel adds one page of code of its own, for the trampoline. */
    __u64 pages = mm->exec_vm - !*is_first;
    if (pages != thread->granted_pages || thread->grants_version != control.grants_version)
        refresh_grant(pages);
    return pages == thread->granted_pages;
}

/* Code can be replaced by other code of the same size, and on a whole node the loader may not hear
 * of that until its next batch. So there, a grant ends when the process sets out to change its
 * mappings while its code has another size. Some kernels have a pointer where others say whether
 * the lock is for writing, which does no harm. */
SEC("raw_tp/mmap_lock_start_locking")
int on_remap(struct bpf_raw_tracepoint_args *context)
{
    struct task_struct *task = bpf_get_current_task_btf();
    struct mm_struct *mm = task->mm;

    if (!context->args[1] || !mm || (__u64)mm != context->args[0])
        return 0;

    /* Every mmap on the node comes here. */
    __u32 pid = control.pid_namespace == PROC_PID_INIT_INO ? task->tgid : visible_pid(task);
    struct grant *grant = bpf_map_lookup_elem(&grants, &pid);
    if (!grant || grant->code_pages == mm->exec_vm - (mm->uprobes_state.xol_area != NULL) ||
        bpf_map_delete_elem(&grants, &pid))
        return 0;
    __sync_fetch_and_add(&control.grants_version, 1);

    /* It must be able to ask for another. */
    struct process_state *process = bpf_map_lookup_elem(&processes, &pid);
    if (process && process->inspections > MAX_INSPECTIONS)
        process->inspections = MAX_INSPECTIONS;
    return 0;
}
