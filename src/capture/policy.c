#include "capture/policy.h"

#include "base/clock.h"
#include "base/order.h"

#include <glib.h>

/* A load below this part of the whole is not worth losing while larger ones can go. */
#define NEGLIGIBLE_PART 50

/* One decision sheds no further than to this part of the cost. What looks like too much in a burst
 * may fit in the long run; if it does not, the thread asks again. */
#define KEPT_PART 4

/* Less than this in a whole window is no reason to lose a routine. */
#define LEAST_WORTH_SHEDDING_NS MILLISECOND

/* A failed trial, with the traps that go on while it is detached again. */
#define TRIAL_COST_NS 1000000
#define TRIAL_SHARE 0.4

#define TIMES_WHAT_IS_LEFT 4

#define SAMPLES_PER_SECOND 300
#define FEWEST_SAMPLES_PER_SECOND 50
#define FULL_RATE_NS (5 * SECOND)

static int worst_first(const void *left, const void *right)
{
    const struct load *a = left, *b = right;
    double a_ratio = a->cost_ns / (a->explained_ns + 1.0);
    double b_ratio = b->cost_ns / (b->explained_ns + 1.0);

    return ORDER(b_ratio, a_ratio);
}

static bool shed_down_to(struct load *loads, size_t count, uint64_t total_ns, uint64_t allowed_ns,
                         double rate, uint64_t least_ns)
{
    uint64_t left_ns = total_ns;

    for (size_t i = 0; i < count && left_ns > allowed_ns; i++) {
        loads[i].shed =
            loads[i].cost_ns >= least_ns && loads[i].cost_ns > rate * loads[i].explained_ns;
        if (loads[i].shed)
            left_ns -= loads[i].cost_ns;
    }
    return left_ns < total_ns;
}

void policy__choose(struct load *loads, size_t count, uint64_t allowed_ns, double rate)
{
    uint64_t total_ns = 0;

    if (!count)
        return;
    for (size_t i = 0; i < count; i++) {
        total_ns += loads[i].cost_ns;
        loads[i].shed = false;
    }
    allowed_ns = MAX(allowed_ns, total_ns / KEPT_PART);
    qsort(loads, count, sizeof(*loads), worst_first);
    if (!shed_down_to(loads, count, total_ns, allowed_ns, rate, total_ns / NEGLIGIBLE_PART))
        shed_down_to(loads, count, total_ns, allowed_ns, rate / 2, allowed_ns / count);
}

bool policy__has_more_to_shed(uint64_t armed_ns, uint64_t shed_ns)
{
    return armed_ns >= LEAST_WORTH_SHEDDING_NS && armed_ns > (armed_ns + shed_ns) / KEPT_PART;
}

uint64_t policy__back_off(uint64_t hot_for_ns)
{
    uint64_t early_ns = CLAMP(hot_for_ns / 2, SECOND / 4, SECOND);

    return CLAMP(hot_for_ns / 10, early_ns, 60 * SECOND);
}

uint64_t policy__trial_spacing(double rate)
{
    return TRIAL_COST_NS / (rate * TRIAL_SHARE);
}

uint64_t policy__sample_period(double busy_cores, uint64_t elapsed_ns)
{
    double per_second = SAMPLES_PER_SECOND * (double)FULL_RATE_NS / MAX(elapsed_ns, FULL_RATE_NS);

    return MAX(busy_cores, 1) * SECOND / MAX(per_second, FEWEST_SAMPLES_PER_SECOND);
}

bool policy__is_fair(uint64_t own, uint64_t more, uint64_t used, uint64_t room)
{
    return used + more <= room && own + more <= TIMES_WHAT_IS_LEFT * (room - used - more);
}
