#include "profile/costs.h"

#include "profile/amount.h"

#include <math.h>

struct fixed_costs costs__fixed(const struct profile *profile)
{
    struct fixed_costs all = {0};

    for (guint i = 0; i < profile->runs->len; i++) {
        const struct fixed_costs *costs = &((const struct run *)profile->runs->pdata[i])->costs;

        all.delay_ns = MAX(all.delay_ns, costs->delay_ns);
        all.arm_ns = MAX(all.arm_ns, costs->arm_ns);
        all.leave_ns = MAX(all.leave_ns, costs->leave_ns);
        all.exec_ns = MAX(all.exec_ns, costs->exec_ns);
        all.copied_bytes = MAX(all.copied_bytes, costs->copied_bytes);
        all.probes = MAX(all.probes, costs->probes);
        amount__add(&all.outside_ns, costs->outside_ns);
        amount__add(&all.loader_cpu_ns, costs->loader_cpu_ns);
    }
    return all;
}

double costs__share(const struct summary *summary, uint64_t cost_ns)
{
    uint64_t whole_ns = summary->run_ns ?: summary->wall_ns;

    return whole_ns ? (double)cost_ns / (double)whole_ns : NAN;
}

/* Whether a limit on cost took calls from the routine. */
static bool was_shed(const struct summary *summary, const struct routine_summary *row)
{
    return gaps__reasons(summary->gaps, row->tally.routine) &
           (1U << GAP_SHED | 1U << GAP_COST_LIMIT);
}

static struct figure cost_of_routine(const struct summary *summary,
                                     const struct routine_summary *row)
{
    const struct tally *tally = &row->tally;

    if (!tally->timed_calls || !summary->call_cost_ns)
        return (struct figure){.quality = QUALITY_UNKNOWN};

    /* A duration that is lost in the probes' own time may be far too short, and would make the
     * number of calls far too high. The most that it can be gives the least that they can be. */
    double call_cost = (double)summary->call_cost_ns;
    double mean = (double)tally->total_ns / (double)tally->timed_calls;
    double doubt = CALIBRATION_ERROR * call_cost;
    bool too_short = mean < doubt;
    double calls = (double)tally->sampled_total.ns / (too_short ? mean + doubt : mean);
    bool blind = gaps__of_routine(summary->gaps, tally->routine) == COVERAGE_BLIND;

    return (struct figure){
        .ns = amount__from_real(calls * call_cost),
        .quality = too_short || blind ? QUALITY_LOWER_BOUND : QUALITY_ESTIMATE,
    };
}

struct figure costs__of_exact(const struct summary *summary)
{
    struct figure cost = {0};

    for (guint i = 0; i < summary->routines->len; i++) {
        const struct routine_summary *row = summary->routines->pdata[i];

        if (was_shed(summary, row))
            figure__add(&cost, cost_of_routine(summary, row));
    }
    return cost;
}
