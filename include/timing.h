/* How a call's time enters its row. The loader needs this too, for calls still open at the end. */
#pragma once

#include "maps.h"

enum call_end {
    CALL_RETURNED,
    CALL_IN_PROGRESS, /* its thread, or the capture, ended first */
    CALL_CUT,         /* its probes were detached while it ran, which opened a gap */
    CALL_ABANDONED,   /* it was left unseen, as by longjmp or an exception */
};

/* Without branches, which would multiply the paths that the verifier has to follow. */
static inline __attribute__((always_inline)) __u64 histogram_bucket(__u64 ns)
{
    __u64 rest = ns >> (HISTOGRAM_SHIFT - 1), bucket = 0;
    __u64 too_long = (0 - (rest >> HISTOGRAM_BUCKETS)) >> 63;

    for (__u64 step = HISTOGRAM_BUCKETS / 2; step; step /= 2) {
        __u64 shift = ((0 - (rest >> step)) >> 63) * step;

        rest >>= shift;
        bucket += shift;
    }
    return (bucket | (0 - too_long)) & (HISTOGRAM_BUCKETS - 1);
}

/* How a call ends whose return was not seen. If its family, or everything, was detached while it
 * ran, it counts up to the first such moment, and samples stand for the rest. 0 means never. */
static inline __attribute__((always_inline)) enum call_end
cut_call(__u64 family_cut_ns, __u64 all_cut_ns, enum call_end end, __u64 *end_ns)
{
    if (!family_cut_ns && !all_cut_ns)
        return end;
    *end_ns =
        !all_cut_ns || (family_cut_ns && family_cut_ns < all_cut_ns) ? family_cut_ns : all_cut_ns;
    return CALL_CUT;
}

static inline __attribute__((always_inline)) void call_sums__add(struct call_sums *sums,
                                                                 const struct call_sums *part)
{
    sums->calls += part->calls;
    sums->timed_calls += part->timed_calls;
    sums->ns += part->ns;
}

static inline __attribute__((always_inline)) void shape_entry__add(struct shape_entry *entry,
                                                                   const struct call_sums *sums)
{
    call_sums__add(&entry->sums, sums);
    entry->work = operations__add(entry->work, operations__times(entry->each, sums->calls));
    entry->timed_work =
        operations__add(entry->timed_work, operations__times(entry->each, sums->timed_calls));
}

/* A rate needs whole calls, so the time of one that has not returned counts only for its caller. */
static inline __attribute__((always_inline)) void
row_add_details(struct row *row, const struct frame *frame, enum call_end end, __u64 ns)
{
    __u64 returned = end == CALL_RETURNED, shaped = (frame->flags & FRAME_SHAPED) / FRAME_SHAPED;

    row->shape_sums.timed_calls += returned & shaped;
    row->shape_sums.ns += (returned & shaped) * ns;
    if (row->caller.address == frame->return_address) {
        row->caller_sums.timed_calls += returned;
        row->caller_sums.ns += ns;
    }
}

/* Adds a timed call that ended at `end_ns`, when its thread had cost `cost_ns`. Returns the time
 * that its caller must not count as its own. */
static inline __attribute__((always_inline)) __u64 row_add_call(struct row *row,
                                                                const struct frame *frame,
                                                                enum call_end end, __u64 end_ns,
                                                                __u64 cost_ns)
{
    if (end == CALL_ABANDONED) {
        row->missed_calls++;
        return frame->callees_ns;
    }

    __u64 correction = cost_ns - frame->cost_ns;
    __s64 measured = end_ns - frame->start_ns - correction;
    __u64 ns = measured > (__s64)frame->callees_ns ? (__u64)measured : frame->callees_ns;

    row->self_ns += ns - frame->callees_ns;
    /* A call by the program would explain its callees' time too, if they were shed. */
    row->window_explained_ns +=
        frame->flags & (FRAME_INNER | FRAME_RECURSIVE) ? ns - frame->callees_ns : ns;
    if (!(frame->flags & FRAME_RECURSIVE)) {
        row->total_ns += ns;
        row->correction_ns += correction;
        row_add_details(row, frame, end, ns);
    }
    if (end == CALL_IN_PROGRESS)
        row->in_progress++;
    if (end != CALL_RETURNED)
        return ns;

    if (!row->timed_calls++ || ns < row->min_ns)
        row->min_ns = ns;
    if (ns > row->max_ns)
        row->max_ns = ns;
    row->histogram[histogram_bucket(ns)]++;
    return ns;
}
