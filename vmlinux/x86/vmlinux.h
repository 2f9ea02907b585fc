/* The kernel types that the BPF programs use. CO-RE finds each field by name when they load, so
 * only the layout of pt_regs and of the sample context, which are ABI, has to match. */
#pragma once

typedef signed char __s8;
typedef unsigned char __u8;
typedef short __s16;
typedef unsigned short __u16;
typedef int __s32;
typedef unsigned int __u32;
typedef long long __s64;
typedef unsigned long long __u64;
typedef __u16 __be16;
typedef __u32 __be32;
typedef __u32 __wsum;
typedef _Bool bool;

enum {
    false = 0,
    true = 1,
};

enum bpf_map_type {
    BPF_MAP_TYPE_HASH = 1,
    BPF_MAP_TYPE_ARRAY = 2,
    BPF_MAP_TYPE_PERCPU_ARRAY = 6,
    BPF_MAP_TYPE_LRU_HASH = 9,
    BPF_MAP_TYPE_RINGBUF = 27,
};

enum {
    BPF_ANY = 0,
    BPF_NOEXIST = 1,
    BPF_RB_AVAIL_DATA = 0,
    BPF_RB_NO_WAKEUP = 1,
    BPF_RB_FORCE_WAKEUP = 2,
    PF_EXITING = 4,
    PF_KTHREAD = 0x200000,
    VM_WRITE = 2,
    VM_EXEC = 4,
    PAGE_SIZE = 4096,
};

#define PROC_PID_INIT_INO 0xeffffffcU /* the first pid namespace */

struct pt_regs {
    __u64 r15, r14, r13, r12, bp, bx, r11, r10, r9, r8, ax, cx, dx, si, di, orig_ax;
    __u64 ip, cs, flags, sp, ss;
};

/* What differs between processors. */
#define REGS_IP(regs) ((regs)->ip)
#define REGS_SP(regs) ((regs)->sp)
#define REGS_FP(regs) ((regs)->bp)
#define REGS_IN_USER_MODE(regs) (((regs)->cs & 3) != 0)
#define REGS_ARGUMENTS(regs)                                                                       \
    {                                                                                              \
        (regs)->di, (regs)->si, (regs)->dx, (regs)->cx, (regs)->r8, (regs)->r9                     \
    }
#define RETURN_ADDRESS_SIZE 8
#define IS_DIRECT_CALL(word_before_return_address)                                                 \
    (((word_before_return_address) >> 24 & 0xff) == 0xe8)

struct bpf_perf_event_data {
    struct pt_regs regs;
    __u64 sample_period;
    __u64 addr;
};

struct bpf_raw_tracepoint_args {
    __u64 args[0];
};

struct bpf_iter_task_vma {
    __u64 __opaque[1];
} __attribute__((aligned(8)));

#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)

typedef struct {
    int counter;
} atomic_t;

struct ns_common {
    unsigned int inum;
};

struct pid_namespace {
    struct ns_common ns;
};

struct upid {
    int nr;
    struct pid_namespace *ns;
};

struct pid {
    unsigned int level;
    struct upid numbers[1];
};

struct super_block {
    __u32 s_dev;
};

struct inode {
    struct super_block *i_sb;
    unsigned long i_ino;
    long long i_size;
    long long i_mtime_sec;
    __u32 i_mtime_nsec;
};

struct file {
    struct inode *f_inode;
};

struct vm_area_struct {
    unsigned long vm_start, vm_end, vm_flags;
    struct file *vm_file;
};

struct xol_area {
    unsigned long vaddr;
};

struct uprobes_state {
    struct xol_area *xol_area;
};

struct mm_struct {
    int map_count;
    unsigned long exec_vm, env_start, env_end;
    struct file *exe_file;
    struct uprobes_state uprobes_state;
};

struct signal_struct {
    atomic_t live;
    unsigned long maxrss;
};

typedef struct cpumask {
    unsigned long bits[1];
} cpumask_t;

struct sched_info {
    unsigned long long run_delay;
};

struct seccomp {
    int mode;
};

struct uprobe_task {
    unsigned long vaddr;
};

struct kernfs_node {
    __u64 id;
};

struct cgroup_subsys_state {
    struct cgroup *cgroup;
    struct cgroup_subsys_state *parent;
};

struct cgroup_root {
    int hierarchy_id;
};

struct cgroup {
    struct cgroup_subsys_state self;
    int level;
    struct kernfs_node *kn;
    struct cgroup_root *root;
};

struct css_set {
    struct cgroup *dfl_cgrp;
};

typedef struct {
    unsigned int val;
} kuid_t;

struct cred {
    kuid_t uid;
};

struct task_struct {
    unsigned int flags;
    int pid, tgid;
    int exit_code;
    __u64 start_time, utime, stime;
    struct css_set *cgroups;
    const struct cred *real_cred;
    struct task_struct *group_leader;
    struct pid *thread_pid;
    struct mm_struct *mm;
    struct signal_struct *signal;
    struct sched_info sched_info;
    cpumask_t cpus_mask;
    struct seccomp seccomp;
    struct uprobe_task *utask;
};

struct trace_event {
    int type;
};

struct trace_event_call {
    struct trace_event event;
};

struct trace_probe_event {
    struct trace_event_call call;
};

struct trace_probe {
    struct trace_probe_event *event;
};

struct trace_uprobe {
    unsigned long offset;
    struct trace_probe tp;
};

struct uprobe_dispatch_data {
    struct trace_uprobe *tu;
};

#pragma clang attribute pop
