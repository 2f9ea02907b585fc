#include "profile/work.h"

#include "profile/amount.h"
#include "profile/timeline.h"

static const struct measure unknown = {.quality = QUALITY_UNKNOWN};

/* "At least nothing" says nothing. */
static struct measure sum_of(double value, bool whole)
{
    if (whole)
        return (struct measure){value, QUALITY_EXACT};
    return value > 0 ? (struct measure){value, QUALITY_LOWER_BOUND} : unknown;
}

/* Where no return is probed, flops count when a call starts, and the last may not have ended. */
static struct measure allow_for_untimed(struct measure flops, bool has_untimed)
{
    if (has_untimed && flops.value > 0 && flops.quality == QUALITY_EXACT)
        flops.quality = QUALITY_ESTIMATE;
    return flops;
}

static bool is_all_sized(const struct routine_summary *row)
{
    return row->complete && row->tally.calls &&
           amount__sum(row->tally.sized_calls, row->dataless_calls) >= row->tally.calls;
}

struct measure work__rate(double flops, struct figure time, bool partial)
{
    if (flops <= 0 || !time.ns)
        return unknown;
    return (struct measure){flops / (double)time.ns, partial || time.quality != QUALITY_EXACT
                                                         ? QUALITY_ESTIMATE
                                                         : QUALITY_EXACT};
}

struct work work__of_routine(const struct routine_summary *row)
{
    const struct tally *tally = &row->tally;
    struct figure time = {.ns = tally->flops_ns, .quality = row->total.quality};

    if (routine__is_mpi(row->routine))
        return (struct work){unknown, unknown};
    return (struct work){
        allow_for_untimed(sum_of(tally->flops, is_all_sized(row)), tally->sampled_calls),
        work__rate(tally->timed_flops, time, !is_all_sized(row))};
}

/* What a library calls is mostly inside a call of the program, whose formula covers it. */
static bool hides_flops(const struct routine_summary *row)
{
    const struct tally *tally = &row->tally;

    return !is_all_sized(row) && (tally->calls > tally->library_calls || tally->outer_flops > 0 ||
                                  tally->sampled_total.ns);
}

struct measure work__flops(const struct summary *summary)
{
    bool whole = gaps__worst(summary->gaps) == COVERAGE_FULL, any = false;
    bool has_untimed = false;
    double flops = 0, largest = 0;

    for (guint i = 0; i < summary->routines->len; i++) {
        const struct routine_summary *row = summary->routines->pdata[i];

        if (routine__is_mpi(row->routine))
            continue;
        flops += row->tally.outer_flops;
        largest = MAX(largest, row->tally.flops);
        has_untimed = has_untimed || (row->tally.sampled_calls && row->tally.outer_flops > 0);
        any = any || row->tally.sized_calls;
        whole = whole && !hides_flops(row);
    }
    /* A call that has not returned has done at least what its callees have. */
    return allow_for_untimed(sum_of(whole ? flops : MAX(flops, largest), whole && any),
                             has_untimed);
}

struct work work__of_profile(const struct summary *whole)
{
    struct work work = {.flops = work__flops(whole)};
    struct figure time = {.ns = timeline__length(whole->profile)};

    /* Runs are lined up by their start, which is known to a second. */
    work.gflops = work__rate(work.flops.value, time, whole->profile->runs->len > 1);
    work.gflops.quality = MAX(work.gflops.quality, work.flops.quality);
    return work;
}

enum quality work__bytes_quality(const struct routine_summary *row)
{
    if (!routine__is_mpi(row->routine))
        return QUALITY_UNKNOWN;
    return sum_of((double)row->tally.bytes, is_all_sized(row)).quality;
}
