/* Keeps each thread's and each process's cost, and tells the loader when there is too much. */
#pragma once

#include "threads.h"

/* Accounts are settled each time that this much more has been spent. */
#define SETTLE_NS 64000
/* Between two requests to shed, a thread spends at least this. */
#define REQUEST_GAP_NS 2000000
/* What a routine on trial may cost beyond the rate. */
#define TRIAL_NS 300000
/* Unspent credit is kept for this much run time, so a quiet week buys no slow hour. */
#define SAVING_NS 20000000000ULL
/* A loader that lets a thread spend this much after its request is taken to be frozen. */
#define STALL_NS 200000000
/* More than this between two readings of the clock means that the thread was preempted. */
#define LONGEST_WORK_NS 50000

static __always_inline void flip_switch(enum switch_state state, __u32 pid)
{
    struct kill_switch *flipped = the_switch();

    if (!flipped || flipped->state != SWITCH_RECORDING)
        return;
    flipped->pid = pid;
    flipped->time_ns = bpf_ktime_get_ns();
    flipped->state = state;
    send_routine_event(EVENT_SWITCH, pid, 0, 0);
}

static __always_inline __u32 current_window(struct thread_state *thread)
{
    return thread->budget.window + control.window;
}

static __always_inline void request_shedding(struct thread_state *thread, enum event_kind kind)
{
    struct event *event = new_event(kind, thread->summary.id.pid);

    if (!event)
        return;
    event->thread = thread->summary;
    event->window = current_window(thread);
    event->window_ns = thread->budget.run_ns - thread->budget.window_start_ns;
    submit_urgent(event);
}

/* Asks for shedding at 80% of the cost limit, and at every 4% after that. */
static __always_inline void check_near_limit(struct thread_state *thread, __u64 cost, __u64 *next)
{
    __u64 limit = control.cost_limit_ns;

    if (cost < limit / 5 * 4 || cost < *next)
        return;
    *next = cost + limit / 25;
    request_shedding(thread, EVENT_NEAR_LIMIT);
}

/* The probes stay, for the node's other processes, and the rate still limits what they cost. */
static __always_inline void end_recording_at_limit(struct process_state *process)
{
    if (process->limited_ns || process->cost_ns < control.cost_limit_ns)
        return;
    process->limited_ns = bpf_ktime_get_ns();
    __sync_fetch_and_add(&control.scope_version, 1);
}

static __always_inline void charge_process(struct thread_state *thread, __u64 ns)
{
    __u32 pid = thread->summary.id.pid;
    struct process_state *process = bpf_map_lookup_elem(&processes, &pid);

    if (!process || !thread->summary.in_scope)
        return;
    __sync_fetch_and_add(&process->cost_ns, ns);
    if (!control.cost_limit_ns)
        return;
    if (control.whole_node) {
        end_recording_at_limit(process);
        return;
    }
    check_near_limit(thread, process->cost_ns, &process->next_request_ns);
    if (process->cost_ns >= control.cost_limit_ns)
        flip_switch(SWITCH_COST_LIMIT, pid);
}

/* A thread outside the scope has no process to charge, so the limit applies to it alone. */
static __always_inline void check_outsider(struct thread_state *thread)
{
    __u64 cost = thread->summary.cost_ns, *next = &thread->budget.next_request_ns;

    if (control.cost_limit_ns && !control.whole_node) {
        check_near_limit(thread, cost, next);
    } else if (!control.rate_ppm && cost >= OUTSIDE_WARNING_NS && !*next) {
        *next = cost;
        send_routine_event(EVENT_OUTSIDER, thread->summary.id.pid, 0, 0);
    }
}

static __always_inline __u64 at_rate(__u64 ns)
{
    return ns / 1000 * control.rate_ppm / 1000;
}

/* Credits the run time since the last settlement, and debits `spent`. */
static __always_inline void update_credit(struct thread_budget *budget, __u64 now, __u64 spent)
{
    __u64 waited = queue_wait_ns();
    __s64 ran = now - budget->settled_ns - (waited - budget->settled_wait_ns);
    __s64 most = control.allowance_ns + at_rate(SAVING_NS);

    if (ran < 0)
        ran = 0;
    budget->settled_ns = now;
    budget->settled_wait_ns = waited;
    budget->run_ns += ran;
    budget->credit_ns += at_rate(ran) - spent;
    if (budget->credit_ns > most)
        budget->credit_ns = most;
    if (budget->credit_ns >= budget->window_credit_ns) {
        budget->window++;
        budget->window_credit_ns = budget->credit_ns;
        budget->window_start_ns = budget->run_ns;
    }
}

static __always_inline void check_rate(struct thread_state *thread, __u64 now, __u64 spent)
{
    struct thread_budget *budget = &thread->budget;
    __u64 cost = thread->summary.cost_ns;

    if (budget->asked_in_window != control.window) {
        budget->asked_in_window = control.window;
        budget->overdrawn_at_ns = 0;
        budget->window_credit_ns = budget->credit_ns;
        budget->window_start_ns = budget->run_ns;
    }
    update_credit(budget, now, spent);
    if (budget->credit_ns >= control.reserve_ns || cost < budget->next_request_ns ||
        budget->window_credit_ns - budget->credit_ns < REQUEST_GAP_NS)
        return;

    budget->next_request_ns = cost + REQUEST_GAP_NS;
    if (!budget->overdrawn_at_ns)
        budget->overdrawn_at_ns = cost;
    if (cost - budget->overdrawn_at_ns > STALL_NS)
        flip_switch(SWITCH_STALLED, thread->summary.id.pid);
    request_shedding(thread, EVENT_OVER_RATE);
}

__noinline int settle(__u32 routine, __u32 probe_flags)
{
    struct thread_state *thread = find_thread();

    if (!thread)
        return 0;

    __u64 now = bpf_ktime_get_ns();
    __u64 spent = thread->summary.cost_ns - thread->budget.settled_cost_ns;

    thread->budget.settled_cost_ns = thread->summary.cost_ns;
    charge_process(thread, spent);
    if (!thread->summary.in_scope)
        check_outsider(thread);
    if (!control.rate_ppm)
        return 0;

    struct row *row = find_row(thread, routine);
    if (row && (probe_flags & (PROBE_ON_TRIAL | PROBE_MUTED)) == PROBE_ON_TRIAL &&
        row->window_cost_ns > TRIAL_NS + at_rate(now - row->window_start_ns))
        send_routine_event(EVENT_SHED, thread->summary.id.pid, routine, 0);
    check_rate(thread, now, spent);
    return 0;
}

/* The next charge settles it. */
static __always_inline void add_cost(struct thread_state *thread, struct row *row, __u64 ns)
{
    row->window_cost_ns += ns;
    row->cost_ns += ns;
    thread->summary.cost_ns += ns;
}

static __always_inline void charge(struct thread_state *thread, struct row *row,
                                   const struct probe *probe, __u64 ns)
{
    __u32 window = current_window(thread);

    if (row->window != window) {
        row->window = window;
        row->window_cost_ns = row->window_explained_ns = 0;
        row->window_start_ns = bpf_ktime_get_ns();
    }
    add_cost(thread, row, ns);
    if (thread->summary.cost_ns - thread->budget.settled_cost_ns >= SETTLE_NS)
        settle(probe->routine, probe->flags);
}

/* Calibration does not cover MPI's and the trace's work, so that is timed. */
static __always_inline void charge_work(struct thread_state *thread, __u32 routine, __u64 since_ns)
{
    struct row *row = find_row(thread, routine);
    __u64 ns = bpf_ktime_get_ns() - since_ns;

    if (!row || ns > LONGEST_WORK_NS)
        return;
    add_cost(thread, row, ns);
}

/* A hit that found no room in the maps. Its cost cannot be kept per thread, so a routine that has
 * many of these is shed. */
__noinline int note_unrecorded(__u32 probe_id)
{
    struct probe *probe = bpf_map_lookup_elem(&probes, &probe_id);
    struct process_state *process = current_process();

    if (!probe)
        return 0;
    if (process && !(probe->flags & (PROBE_RETURN | PROBE_LANDING))) {
        __sync_fetch_and_add(&process->lost_calls, 1);
        if (!process->lost_threads && !find_thread())
            process->lost_threads = 1;
    }
    if (++probe->unrecorded % 4096 == 0 && (control.rate_ppm || control.cost_limit_ns))
        send_routine_event(EVENT_SHED, 0, probe->routine, 0);
    return 0;
}
