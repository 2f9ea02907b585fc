/* The keys, values and events that the BPF programs and the loader share. Times are in nanoseconds
 * of CLOCK_MONOTONIC, and pids are those of the loader's pid namespace. */
#pragma once

#ifndef __bpf__
#include <linux/types.h>
#endif

#include "histogram.h"
#include "mpi_maps.h"
#include "operations.h"
#include "places.h"
#include "trace_maps.h"

/* The kernel keeps no more than 64 return probes pending for a thread. A power of two. */
#define MAX_FRAMES 64
#define ROUTINE_BITS 17
#define MAX_PROBES (1 << ROUTINE_BITS)
#define TID_BITS 22

/* ---- Probes: written by the loader ---- */

enum probe_flag {
    PROBE_RETURN = 1 << 0,      /* on a return instruction */
    PROBE_LANDING = 1 << 1,     /* on the instruction that a call returns to; neither: an entry */
    PROBE_STEPPED = 1 << 2,     /* the kernel single-steps the instruction */
    PROBE_GROUP = 1 << 3,       /* the routine belongs to a group */
    PROBE_URETPROBE = 1 << 4,   /* it may have a uretprobe, in a process that has a grant */
    PROBE_HAS_RETURNS = 1 << 5, /* its return instructions are probed */
    PROBE_OPEN_EXIT = 1 << 6,   /* it may leave without passing one of them */
    PROBE_LOOPS = 1 << 7,       /* one call may pass the entry several times */
    PROBE_IS_RETURN = 1 << 8,   /* the entry is itself a return instruction */
    PROBE_MUTED = 1 << 9,       /* it is being shed: record nothing but the cost */
    PROBE_ON_TRIAL = 1 << 10,   /* it was shed before and has just been armed again */
    PROBE_ENDS_PLAN = 1 << 15,  /* the routine destroys an FFTW plan */
};

struct probe {
    __u32 routine; /* the number of the routine's first probe; never 0 */
    __u32 family;
    __u16 flags;
    __u16 sheddings;  /* of its family, so far */
    __u32 mpi_call;   /* what mpi__call_of says; 0 for a routine that is not MPI's */
    __u32 unrecorded; /* hits that found no room in the maps; written by the BPF side */
    struct argument_places arguments;
    __u32 recipe; /* 0 if the routine has no sizes */
};

/* A probe's cookie. Links are numbered in the order in which they are made. */
#define COOKIE(link, probe) ((__u64)(link) << 32 | (probe))

/* The key of the time at which probes were detached: those of a routine after it had been shed so
 * many times, or with routine 0, all of them after so many stops. */
#define CUT_KEY(routine, times) ((__u64)(routine) << 16 | (__u16)(times))

/* Finds the cookie on kernels whose probes carry none. */
struct cookie_key {
    __u64 offset;
    __u64 event_id;
};

/* ---- Settings and the kill switch ---- */

struct probe_costs {
    __u32 entry_ns;      /* one emulated trap */
    __u32 step_ns;       /* what single-stepping adds to a trap */
    __u32 uretprobe_ns;  /* what a uretprobe adds to a call */
    __u32 return_ns;     /* one trap on a return instruction */
    __u32 trampoline_ns; /* what a process's first uretprobe adds, while the kernel maps a page */
    __u32 sample_ns;
    __u32 read_ns;   /* for sizes: once a call, and once more for each read of its memory */
    __u32 change_ns; /* what a call adds whose sizes are not those of the last one */
    /* The part of a call's cost that falls between its two readings of the clock. */
    __u32 inside_uretprobe_ns, inside_return_ns;
};

/* Of a map's entries. The BPF side adds them, and the loader deletes them. */
struct occupancy {
    __u64 used, size;
};

struct control {
    struct probe_costs costs;
    __u32 pid_namespace; /* its inode number */
    __u32 rate_ppm;      /* the share of a thread's run time that probes may cost; 0: no limit */
    __u32 window;        /* raised to start new budget windows */
    __u32 grants_version;
    __u32 scope_version;     /* raised when a process's standing changes */
    __u8 whole_node;         /* the scope is every process, or with `cgroup` those below it */
    __u8 batching;           /* the loader reads routine news by the clock, and need not be woken */
    __u8 has_exclusions;     /* a process without a standing may yet turn out to be excluded */
    __u64 cgroup;            /* a cgroup v2's id */
    __u8 skip_grants;        /* give uretprobes to any process of the scope */
    __u8 seccomp_is_fatal;   /* this kernel lets seccomp kill a process at a uretprobe */
    __u8 sample_timed_calls; /* a timed call may have untimed callees */
    __u64 allowance_ns;
    __s64 reserve_ns;    /* a thread asks for shedding when its credit falls to this */
    __u64 cost_limit_ns; /* per process; 0: no limit */
    __u64 start_ns;
    __u64 stops; /* how often all probes have been detached */
    __u64 lost_events, lost_processes, unsent_samples;
    struct occupancy callers, shapes;
    /* The latest probe of fftw_destroy_plan, for MPI's planners, whose file has none. */
    __u32 destroyers[FFTW_PRECISIONS];
    __u32 missed_destructions, has_plans;
};

enum switch_state {
    SWITCH_RECORDING,
    SWITCH_PAUSED,     /* by the loader */
    SWITCH_COST_LIMIT, /* by the BPF side, for process `pid` */
    SWITCH_STALLED,    /* by the BPF side: the loader does not answer */
    SWITCH_ENDED,      /* by the loader; not even returns are recorded */
};

struct kill_switch {
    __u32 state;
    __u32 pid;
    __u64 time_ns;
};

/* ---- Processes of the scope, by pid ---- */

#define PROCESSOR_WORDS 16 /* as many processors as a cpu_set_t has */

struct process_state {
    __u64 cost_ns;
    __u64 next_request_ns; /* the cost at which it next asks for shedding under a cost limit */
    __u64 lost_calls, lost_threads;
    __u64 limited_ns;         /* when the cost limit ended its recording, on a whole node; or 0 */
    __u64 user_ns, system_ns; /* of its threads that have ended */
    __u64 queued_ns;          /* the same: their waits for a processor */
    __u64 processors[PROCESSOR_WORDS]; /* a bit for each that any of them was allowed */
    __u64 life_ns;                     /* set at its exit */
    __u64 peak_pages;                  /* set at its exit */
    __u32 threads; /* that have had a state: the end of each is reported, at times after its own */
    __u32 uid;
    __u32 execs;
    __u8 before_exec;      /* the command that we start: ignored until it is the command */
    __u8 owes_environment; /* on a whole node, until the first hit of its program */
    __u16 inspections;     /* of its mappings by the BPF side, since its latest exec */
};

/* On a whole node, a process is recorded unless it is excluded, but sampled only once it has hit a
 * probe or the loader watches it. It lapses at exec. */
struct standing {
    __u32 excluded; /* else watched */
    __u32 execs;
};

/* Says that nothing in a process's code would be hurt by uretprobes. It lapses when the size of
 * that code changes, or at exec, so a library that is loaded later gets none until it is checked.
 */
struct grant {
    __u32 code_pages;
    __u32 execs;
};

/* On a whole node, a file that the loader has read and holds open. A process whose code is all in
 * such files, unchanged and with no hazard, gets its grant without waiting for the loader. */
struct file_key {
    __u64 inode;
    __u32 major, minor;
};

struct known_file {
    __s64 size, modified_s;
    __u32 modified_ns;
    __u32 is_hazard;
};

#define MAX_KNOWN_FILES 16384

/* A static program that gets a grant at exec, since no hook can hold it. */
struct program_key {
    __u64 inode, size;
};

/* ---- Threads ---- */

enum frame_flag {
    FRAME_URETPROBE = 1 << 0,
    FRAME_INSTRUCTION = 1 << 1,
    FRAME_TIMED = FRAME_URETPROBE | FRAME_INSTRUCTION,
    FRAME_RECURSIVE = 1 << 2,      /* a timed call of the same routine is open around it */
    FRAME_IN_GROUP = 1 << 3,       /* it, or a call around it, is of a group routine */
    FRAME_INNER = 1 << 4,          /* a call around it is of a group routine */
    FRAME_LEFT = 1 << 5,           /* a sample found the thread outside it */
    FRAME_MPI = 1 << 6,            /* mpi_enter has seen it */
    FRAME_SHAPED = 1 << 11,        /* it counts under its row's latest shape */
    FRAME_IN_SAME_SHAPE = 1 << 12, /* its caller, or theirs in turn, is its routine and does so */
    FRAME_IN_WORK = 1 << 13,       /* it, or a call around it, has flops */
    FRAME_AWAITS_SIZES = 1 << 14,  /* from the layer that it forwards to */
    FRAME_PLANNER = 1 << 15,       /* it makes the plan in the thread's `planning` */
};

/* An open call. */
struct frame {
    __u64 slot; /* where its return address lies */
    __u64 return_address;
    __u64 start_ns;
    __u64 cost_ns; /* the thread's cost at the start, less the call's own inside cost */
    __u64 callees_ns;
    __u32 routine, family, link;
    __u16 sheddings, stops; /* at its start */
    __u16 routines_open;    /* one bit for each timed call here and around, by its routine's hash */
    __u16 flags;
};

struct thread_id {
    __u32 pid, tid;
    /* The kernel's own tid, and below it a stamp that tells apart the threads that have had it. The
     * lowest ROUTINE_BITS are 0. */
    __u64 serial;
};

/* Where a call came from. */
struct origin {
    __u64 address;   /* that it returns to; 0 for all that found no room */
    __u32 parent;    /* the routine around it, or 0 */
    __u32 is_nested; /* under a group routine */
};

struct caller_key {
    __u64 row;
    struct origin origin;
};

/* The key of something else that a row has several of. */
struct row_part {
    __u64 row;
    __u64 part;
};

/* What the loader needs to collect a thread. Its rows, callers and shapes are chained, so that they
 * are found without a pass over the maps. */
struct thread_summary {
    struct thread_id id;
    __u32 in_scope;
    __u32 last_row; /* a routine; 0 ends the chain */
    struct caller_key last_caller;
    struct row_part last_shape;
    __u64 start_ns;
    __u64 cost_ns, sample_cost_ns;
    struct mpi_summary mpi;
    struct trace_losses trace_losses;
};

struct thread_budget {
    __s64 credit_ns;
    __s64 window_credit_ns; /* a window lasts until the credit is back at this */
    __u64 window_start_ns;  /* in run time */
    __u64 run_ns;           /* time on a processor or asleep, but not waiting for one */
    __u64 settled_ns, settled_wait_ns, settled_cost_ns;
    __u64 next_request_ns; /* the least cost at which it asks for shedding again */
    __u64 overdrawn_at_ns; /* its cost when it first asked in this window of the loader's */
    __u32 window, asked_in_window;
};

/* Of the call that is being entered. */
struct call_arguments {
    __u64 registers[REGISTER_ARGUMENTS];
    __u64 slot;
    /* At a moved probe site. Each register has a bit, and the next one is for the stack. */
    __u32 lost;
    __u32 pointees; /* of the lost ones: `registers` holds what the argument pointed to */
    __u64 saved[SAVED_REGISTERS + 1];
};

#define WINDOW_BYTES 128
#define NO_WINDOW (1ULL << 63)

/* Room for reading one call's sizes. Older kernels allow no array on the stack to be indexed. */
struct sizing {
    __s64 values[SLOTS];
    __u64 window_start, reads;
    __u8 window[WINDOW_BYTES + sizeof(__u64)];
    struct call_shape shape;
    struct operations work;
};

/* One program in one process. */
struct process_image {
    __u32 pid, execs;
    __u64 start_ns;
};

struct plan_key {
    struct process_image image;
    __u64 address;
};

struct plan {
    struct call_shape shape;
    struct operations work; /* of one execution */
    __u64 era;
    __u32 destroyer; /* the probe that will see its end */
};

struct planning {
    struct plan plan;
    __u64 result_place; /* where Fortran wants the plan's address; 0 in C */
};

struct thread_state {
    struct thread_summary summary;
    struct thread_budget budget;
    __u64 last_entry_ip;
    __u64 trampoline;
    __u64 sampled_wait_ns, recent_wait_us, recent_cpu_us;
    __u64 unsent_weight_ns; /* of samples that found the ring full; the next one carries it */
    __u32 last_entry_link;
    __u32 granted_pages, examined_pages, grants_version;
    __u32 scope_version;
    __u32 muted; /* its process is excluded, or past the cost limit */
    __u32 depth;
    __u64 result; /* of the call that is returning */
    struct call_arguments arguments;
    struct sizing sizing;
    struct process_image image; /* zeros until a plan needs it */
    struct planning planning;
    struct frame frames[MAX_FRAMES];
    struct trace_thread trace;
};

/* ---- Counts and latency, by pid, tid and routine ---- */

/* One word, which the kernel hashes much faster than three. */
#define ROW_KEY(thread, routine) ((thread).serial | (routine))
#define ROUTINE_OF_ROW(key) ((key) & (MAX_PROBES - 1))

struct call_sums {
    __u64 calls, timed_calls, ns;
};

/* The counters mean what those of struct tally do. */
struct row {
    __u64 calls, timed_calls, total_ns, self_ns, min_ns, max_ns, correction_ns, cost_ns;
    __u64 window_cost_ns, window_explained_ns, window_start_ns;
    __u32 window;
    __u32 previous;
    /* The latest caller and shape, with what has not been added to their own entries yet. */
    struct origin caller;
    __u64 shape, shape_entry; /* hashes: of its exact sizes, and of those that it counts under */
    struct call_sums caller_sums, shape_sums;
    __u32 flushes;               /* of those sums */
    __u8 shapes, nested_callers; /* the entries that it has */
    __u8 shape_has_work;
    __u64 recursive_calls; /* inside one that has flops */
    __u64 nested_calls;    /* made under a group routine */
    __u64 doubtful_turns;  /* of a loop at the entry, which may have been calls */
    __u64 unplaced_calls, in_progress, missed_calls, sampled_calls;
    __u64 histogram[HISTOGRAM_BUCKETS];
};

/* In both, `flushed` is the row's `flushes` when it last added its sums. It tells a reader whether
 * that was after the row was read. */
struct caller {
    struct call_sums sums;
    struct caller_key previous;
    __u32 flushed;
};

struct shape_entry {
    struct call_shape shape;
    struct call_sums sums;
    struct operations work, timed_work;
    struct operations each; /* of the calls that are still in the row's sums */
    struct row_part previous;
    __u32 flushed;
};

/* ---- Events ---- */

/* The cost to processes outside the scope that is worth a warning. */
#define OUTSIDE_WARNING_NS 10000000

enum event_kind {
    EVENT_FORK,
    EVENT_EXEC,
    EVENT_EXIT,
    EVENT_THREAD_END,
    EVENT_UNVETTED,     /* a process makes calls, and the loader may not know to vet it yet */
    EVENT_OVER_RATE,    /* a thread has spent its credit */
    EVENT_NEAR_LIMIT,   /* a process nears the cost limit */
    EVENT_SHED,         /* a routine failed its trial, or is hot where its cost cannot be kept */
    EVENT_OUTSIDER,     /* with no limit set, a thread outside the scope is being slowed */
    EVENT_SWITCH,       /* the kill switch was flipped */
    EVENT_NEED_LANDING, /* a call whose return instruction may not be seen */
    EVENT_MOVED,        /* a process has entered another cgroup; a struct move_event */
    EVENT_ENVIRONMENT,  /* a struct environment_event */
};

struct event {
    __u64 time_ns;
    __u32 kind;
    __u32 pid;
    union {
        struct {
            __u32 parent; /* 0 for a process that has joined the scope in another way */
            __u32 uid;
            __u32 in_other_cgroup; /* than its parent */
        };
        struct process_state process;
        struct {
            struct thread_summary thread;
            __u64 window_ns;
            __u32 window;
        };
        struct {
            __u64 address;
            __u32 routine;
        };
    };
};

struct move_event {
    struct event head;
    __u32 hierarchy; /* 0 for cgroup v2 */
    __u32 levels;    /* of `path`, that lead to the scope's cgroup */
    char path[512];
};

/* A short process is gone before /proc could be asked, so its environment comes in pieces. */
#define ENVIRONMENT_PIECE 2048
#define MAX_ENVIRONMENT_PIECES 32

struct environment_event {
    struct event head;
    __u32 offset, size, total;
    char text[ENVIRONMENT_PIECE];
};

/* ---- Samples ---- */

#define SAMPLE_FRAMES 16

/* Pages of stack in a sample. OpenBLAS's kernels have frames of 33 KiB, FFTW's buffers of 64 KiB.
 */
#define SAMPLE_FEW_PAGES 4
#define SAMPLE_SOME_PAGES 12
#define SAMPLE_MOST_PAGES 22

struct sample_frame {
    __u64 slot, return_address, start_ns;
    __u32 routine, flags;
};

struct sample_head {
    struct thread_id thread;
    __u32 in_kernel;
    __u64 time_ns, weight_ns;
    __u64 ip, sp, fp, trampoline;
};

struct sample {
    struct sample_head head;
    __u32 frame_count;
    __u32 stack_size;
    struct sample_frame frames[SAMPLE_FRAMES]; /* innermost first */
    __u8 stack[];
};
