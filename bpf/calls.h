/* What happens when a thread hits a probe. */
#pragma once

#include "budget.h"
#include "frames.h"
#include "grants.h"

/* What a session program answers at an entry. */
#define WITH_URETPROBE 0
#define NO_URETPROBE 1

#define TIGHT_LOOP_CALLS 16
#define TIGHT_LOOP_NS 20000

static __always_inline __u64 trap_cost(const struct probe *probe)
{
    if (probe->flags & PROBE_RETURN)
        return control.costs.return_ns;
    return control.costs.entry_ns + (probe->flags & PROBE_STEPPED ? control.costs.step_ns : 0);
}

/* Charges a hit that starts no call to `routine`. */
__noinline int charge_hit(__u32 probe_id, __u32 routine)
{
    struct probe *probe = bpf_map_lookup_elem(&probes, &probe_id);
    struct thread_state *thread = find_thread();
    struct row *row = thread ? get_row(thread, routine) : NULL;

    if (probe && row)
        charge(thread, row, probe, trap_cost(probe));
    else
        note_unrecorded(probe_id);
    return 0;
}

__noinline int ask_for_landing(__u32 pid, __u32 routine, __u64 address)
{
    struct row_part key = {(__u64)pid << ROUTINE_BITS | routine, address};

    if (!bpf_map_lookup_elem(&landings_asked, &key) &&
        !bpf_map_update_elem(&landings_asked, &key, &routine, BPF_NOEXIST))
        send_routine_event(EVENT_NEED_LANDING, pid, routine, address);
    return 0;
}

/* While a link is being replaced, both see each hit, the newer first. */
static __always_inline bool seen_by_newer_link(struct thread_state *thread, __u64 ip, __u32 link)
{
    bool seen = thread->last_entry_ip == ip && thread->last_entry_link > link;

    thread->last_entry_ip = ip;
    thread->last_entry_link = link;
    return seen;
}

/* After a tail call the slot may hold the trampoline's address. */
static __always_inline __u64 return_address_at(__u64 slot, const struct frame *outer)
{
    return outer && outer->slot == slot ? outer->return_address : read_word(slot);
}

/* Reading the stack is a quarter of our cost. In a tight loop the return address is taken to be the
 * last one, and the uretprobe, which learns it for nothing, sets the count of callers right. */
static __always_inline bool in_tight_loop(const struct thread_state *thread, const struct row *row,
                                          __u32 routine, __u64 slot, __u64 now)
{
    const struct frame *last = &thread->frames[0];

    return !thread->depth && last->routine == routine && last->slot == slot &&
           row->caller_sums.calls >= TIGHT_LOOP_CALLS && now - last->start_ns < TIGHT_LOOP_NS;
}

static __always_inline void push_frame(struct thread_state *thread, const struct frame *outer,
                                       const struct probe *probe, __u16 timing, struct frame *frame)
{
    __u16 bit = timing ? 1 << (probe->routine % 16) : 0;
    __u16 around = outer ? outer->routines_open : 0;
    __u64 inside = timing == FRAME_URETPROBE ? control.costs.inside_uretprobe_ns
                                             : control.costs.inside_return_ns;

    if (probe->flags & PROBE_STEPPED)
        inside += control.costs.step_ns;
    frame->flags = timing;
    if (outer && outer->flags & FRAME_IN_GROUP)
        frame->flags |= FRAME_IN_GROUP | FRAME_INNER;
    else if (probe->flags & PROBE_GROUP)
        frame->flags |= FRAME_IN_GROUP;
    if (outer)
        frame->flags |= outer->flags & FRAME_IN_WORK;
    if (outer && outer->routine == probe->routine &&
        outer->flags & (FRAME_SHAPED | FRAME_IN_SAME_SHAPE))
        frame->flags |= FRAME_IN_SAME_SHAPE;
    if (around & bit && is_being_timed(probe->routine))
        frame->flags |= FRAME_RECURSIVE;
    frame->routines_open = around | bit;
    frame->routine = probe->routine;
    frame->family = probe->family;
    frame->sheddings = probe->sheddings;
    frame->stops = control.stops;
    frame->callees_ns = 0;
    frame->cost_ns = thread->summary.cost_ns - inside;
    thread->depth++;
}

static __always_inline int start_call(struct thread_state *thread, const struct frame *outer,
                                      const struct probe *probe, __u64 cookie, __u64 slot,
                                      bool in_session)
{
    struct row *row = get_row(thread, probe->routine);
    __u32 flags = probe->flags;
    __u16 timing = flags & PROBE_HAS_RETURNS ? FRAME_INSTRUCTION : 0;
    bool is_first = false;

    if (!row) {
        note_unrecorded(cookie);
        return NO_URETPROBE;
    }
    charge(thread, row, probe, trap_cost(probe));
    if (in_session && flags & PROBE_URETPROBE && may_have_uretprobe(thread, &is_first))
        timing = FRAME_URETPROBE;

    __u64 now = bpf_ktime_get_ns();
    __u64 return_address =
        timing == FRAME_URETPROBE && in_tight_loop(thread, row, probe->routine, slot, now)
            ? row->caller.address
            : return_address_at(slot, outer);

    row->calls++;
    if (row->caller.address != return_address || row->caller.parent != (outer ? outer->routine : 0))
        turn_to_caller(probe->routine, return_address, thread->depth);
    row->caller_sums.calls++;
    row->nested_calls += row->caller.is_nested;
    if (thread->depth >= MAX_FRAMES) {
        /* Deep recursion loses nothing but the single calls' durations. */
        if (outer && outer->routine != probe->routine)
            row->missed_calls++;
        return NO_URETPROBE;
    }
    if (!timing)
        row->sampled_calls++;
    else if (timing == FRAME_INSTRUCTION && flags & PROBE_OPEN_EXIT)
        ask_for_landing(thread->summary.id.pid, probe->routine, return_address);

    struct frame *frame = frame_at(thread, thread->depth);
    frame->slot = slot;
    frame->return_address = return_address;
    frame->start_ns = now;
    frame->link = cookie >> 32;
    push_frame(thread, outer, probe, timing, frame);
    if (probe->recipe && !(flags & PROBE_ENDS_PLAN))
        count_shape(cookie, probe->recipe);
    if (probe->mpi_call) {
        frame->flags |= FRAME_MPI;
        /* Its arguments mean nothing until the loader has described the library. */
        if (control.whole_node && row->calls == 1 && !mpi_is_described(thread->summary.id.pid))
            ask_for_vetting(thread->summary.id.pid);
        mpi_enter(probe->mpi_call);
        if (with_trace)
            trace_enter();
    }
    if (timing == FRAME_URETPROBE && is_first)
        thread->summary.cost_ns += control.costs.trampoline_ns;
    if (timing == FRAME_INSTRUCTION && flags & PROBE_IS_RETURN)
        end_tail_callers(slot, now);
    return timing == FRAME_URETPROBE ? WITH_URETPROBE : NO_URETPROBE;
}

/* A loop whose head is the entry, in a call that is open. */
static __always_inline bool loops_back(struct thread_state *thread, const struct probe *probe,
                                       __u64 slot)
{
    struct frame *top = top_frame(thread);

    if (!(probe->flags & PROBE_LOOPS) || !top || top->slot != slot ||
        top->routine != probe->routine || !(top->flags & FRAME_TIMED))
        return false;
    thread->trampoline = trampoline_address();
    if (!slot_holds_call(thread, top, read_word(slot)))
        return false;

    /* If the last call can have left unseen, this may as well be the next one. */
    struct row *row = find_row(thread, probe->routine);
    if (row && top->flags & FRAME_INSTRUCTION && probe->flags & PROBE_OPEN_EXIT)
        row->doubtful_turns++;
    return true;
}

/* A call that is not recorded still gets a frame, or the layer that it forwards to would be taken
 * for a call of its own if recording resumes in between. */
__noinline int start_unrecorded_call(__u32 probe_id, __u64 slot)
{
    struct probe *probe = bpf_map_lookup_elem(&probes, &probe_id);
    struct thread_state *thread = find_thread();

    if (!probe || !thread || thread->depth >= MAX_FRAMES)
        return 0;

    struct frame *outer = top_frame(thread), *frame = frame_at(thread, thread->depth);
    frame->return_address = return_address_at(slot, outer);
    frame->slot = slot;
    frame->link = 0;
    push_frame(thread, outer, probe, 0, frame);
    return 0;
}

/* A forwarded call, or one that MPI makes to itself, is no call of its own. */
static __always_inline bool is_part_of(const struct frame *outer, const struct probe *probe)
{
    return (outer->family == probe->family && outer->routine != probe->routine) ||
           (outer->flags & FRAME_MPI && probe->mpi_call);
}

static __always_inline int on_entry(struct pt_regs *regs, struct thread_state *thread,
                                    const struct probe *probe, __u64 cookie, bool recording,
                                    bool in_session)
{
    __u64 slot = REGS_SP(regs);
    __u32 charged = probe->routine;

    if (seen_by_newer_link(thread, REGS_IP(regs), cookie >> 32))
        return NO_URETPROBE;
    if (thread->summary.in_scope && !loops_back(thread, probe, slot)) {
        struct frame *outer = open_frame(thread, slot, probe->routine, probe->family);

        save_arguments(regs, probe, thread);
        if (probe->flags & PROBE_ENDS_PLAN)
            forget_plan(probe->recipe);
        if (outer && is_part_of(outer, probe)) {
            charged = outer->routine;
            if (outer->flags & FRAME_AWAITS_SIZES && probe->recipe)
                count_shape(cookie, probe->recipe);
        } else if (recording && !(probe->flags & PROBE_MUTED)) {
            return start_call(thread, outer, probe, cookie, slot, in_session);
        } else {
            start_unrecorded_call(cookie, slot);
        }
    }
    charge_hit(cookie, charged);
    return NO_URETPROBE;
}

static __always_inline void on_uretprobe(struct pt_regs *regs, struct thread_state *thread,
                                         const struct probe *probe, __u64 now)
{
    __u64 slot = REGS_SP(regs) - RETURN_ADDRESS_SIZE;
    struct frame *top = open_frame(thread, slot, 0, 0);

    if (!top || top->slot != slot)
        return;

    struct row *row = find_row(thread, top->routine);
    if (row && thread->depth == 1 && top->return_address != REGS_IP(regs) &&
        row->caller.address == top->return_address && row->caller_sums.calls) {
        row->caller_sums.calls--;
        top->return_address = REGS_IP(regs);
        turn_to_caller(top->routine, top->return_address, 0);
        row->caller_sums.calls++;
    }
    pop_frame(thread, top, row, CALL_RETURNED, now);
    top = top_frame(thread);
    if (top && top->slot == slot)
        end_tail_callers(slot, now);
    if (row)
        charge(thread, row, probe, control.costs.uretprobe_ns);
}

/* A return instruction or a landing serves whichever call has this slot and return address. */
static __always_inline void on_return_site(struct pt_regs *regs, struct thread_state *thread,
                                           bool is_landing)
{
    __u64 now = bpf_ktime_get_ns();
    __u64 slot = REGS_SP(regs) - (is_landing ? RETURN_ADDRESS_SIZE : 0);
    struct frame *top = open_frame(thread, slot, 0, 0);

    if (top && top->slot == slot &&
        top->return_address == (is_landing ? REGS_IP(regs) : read_word(slot)))
        end_tail_callers(slot, now);
}

/* `returned_ns` is the time of a uretprobe's hit, and 0 for any other. */
static __always_inline int on_hit(struct pt_regs *regs, __u64 cookie, __u64 returned_ns,
                                  bool in_session)
{
    __u32 probe_id = cookie;
    struct probe *probe = bpf_map_lookup_elem(&probes, &probe_id);
    struct kill_switch *flipped = the_switch();

    if (!probe || !probe->routine || !flipped || flipped->state == SWITCH_ENDED)
        return NO_URETPROBE;

    struct thread_state *thread = get_thread(false);
    if (!thread) {
        note_unrecorded(probe_id);
        if (probe->flags & PROBE_ENDS_PLAN)
            forget_plan(probe->recipe);
        return NO_URETPROBE;
    }
    thread->result = ((__u64 *)regs)[RESULT_REGISTER];
    if (returned_ns) {
        on_uretprobe(regs, thread, probe, returned_ns);
    } else if (probe->flags & (PROBE_RETURN | PROBE_LANDING)) {
        on_return_site(regs, thread, probe->flags & PROBE_LANDING);
        charge_hit(probe_id, probe->routine);
    } else {
        return on_entry(regs, thread, probe, cookie,
                        flipped->state == SWITCH_RECORDING && !thread->muted, in_session);
    }
    return NO_URETPROBE;
}

/* One program for each way of attaching; the loader loads those that the kernel allows. */

SEC("uprobe")
int hit_session(struct pt_regs *regs)
{
    /* The kfunc that tells a return from an entry has changed its signature; this has not. */
    bool is_return = bpf_get_func_ip(regs) != REGS_IP(regs);

    return on_hit(regs, bpf_get_attach_cookie(regs), is_return ? bpf_ktime_get_ns() : 0, true);
}

SEC("uprobe")
int hit_multi(struct pt_regs *regs)
{
    on_hit(regs, bpf_get_attach_cookie(regs), 0, false);
    return 0;
}

SEC("uprobe")
int hit_tracefs(struct pt_regs *regs)
{
    /* While it runs a tracefs probe, the kernel leaves that probe's description here. */
    struct task_struct *task = current_task();
    struct uprobe_dispatch_data *dispatch = (void *)BPF_CORE_READ(task, utask, vaddr);
    struct trace_uprobe *uprobe = BPF_CORE_READ(dispatch, tu);
    struct cookie_key key = {BPF_CORE_READ(uprobe, offset),
                             BPF_CORE_READ(uprobe, tp.event, call.event.type)};
    __u64 *cookie = bpf_map_lookup_elem(&cookies, &key);

    if (cookie)
        on_hit(regs, *cookie, 0, false);
    return 0;
}
