#include "profile/figure.h"

#include "profile/amount.h"

#include <math.h>

#define EXACT_TOLERANCE 0.02 /* of the total */

static const struct figure unknown = {.quality = QUALITY_UNKNOWN};

/* The error that taking out the probes' time leaves, or 0 if it is too small to matter. */
static uint64_t correction_error(const struct tally *tally)
{
    double error = CALIBRATION_ERROR * (double)tally->correction_ns;
    double total = (double)amount__sum(tally->total_ns, tally->sampled_total.ns);

    return error > EXACT_TOLERANCE * total ? amount__from_real(ceil(error)) : 0;
}

static uint64_t sampling_error(double variance, uint64_t sample_ns)
{
    return MAX(amount__from_real(2 * sqrt(variance)), sample_ns);
}

/* `samples` holds all that went into `ns`, whether added or taken out. */
static struct figure judge(uint64_t ns, struct sampled samples, const struct tally *tally,
                           struct conditions conditions)
{
    bool has_samples = samples.ns || tally->sampled_total.ns || tally->sampled_self.ns;
    bool measured = has_samples || tally->timed_calls || tally->total_ns || tally->self_ns;
    bool left_to_sampling = conditions.coverage == COVERAGE_SAMPLED || tally->sampled_calls;
    bool could_sample = conditions.sample_ns || has_samples;
    bool partial = tally->missed_calls || tally->in_progress ||
                   conditions.coverage == COVERAGE_BLIND || (left_to_sampling && !could_sample);
    struct figure figure = {
        .ns = ns,
        .error_ns = correction_error(tally),
        .sampled = samples.ns || (left_to_sampling && could_sample),
    };

    if (!measured && (partial || !figure.sampled))
        return unknown;
    if (figure.sampled)
        figure.error_ns =
            MAX(figure.error_ns, sampling_error(samples.variance, conditions.sample_ns));
    if (partial)
        figure.quality = QUALITY_LOWER_BOUND;
    else if (figure.sampled || figure.error_ns)
        figure.quality = QUALITY_ESTIMATE;
    return figure;
}

struct figure figure__total(const struct tally *tally, struct conditions conditions)
{
    return judge(amount__sum(tally->total_ns, tally->sampled_total.ns), tally->sampled_total, tally,
                 conditions);
}

struct figure figure__self(const struct tally *tally, struct conditions conditions)
{
    uint64_t with_callees = amount__sum(tally->self_ns, tally->sampled_self.ns);
    struct sampled samples = tally->sampled_self;

    sampled__join(&samples, &tally->sampled_callees);
    return judge(amount__less(with_callees, tally->sampled_callees.ns), samples, tally, conditions);
}

static struct figure extreme(uint64_t ns, enum quality bound, const struct tally *tally,
                             struct conditions conditions)
{
    struct figure figure = {.ns = ns};

    if (!tally->timed_calls)
        return unknown;
    figure.error_ns = correction_error(tally) / tally->timed_calls;
    if (conditions.coverage != COVERAGE_FULL || tally->timed_calls < tally->calls ||
        tally->in_progress || tally->sampled_total.ns)
        figure.quality = bound;
    else if (correction_error(tally))
        figure.quality = QUALITY_ESTIMATE;
    return figure;
}

struct figure figure__min(const struct tally *tally, struct conditions conditions)
{
    return extreme(tally->min_ns, QUALITY_UPPER_BOUND, tally, conditions);
}

struct figure figure__max(const struct tally *tally, struct conditions conditions)
{
    return extreme(tally->max_ns, QUALITY_LOWER_BOUND, tally, conditions);
}

struct figure figure__sampled(const struct sampled *time, uint64_t sample_ns)
{
    if (!time->ns)
        return (struct figure){0};
    return (struct figure){time->ns, sampling_error(time->variance, sample_ns), QUALITY_ESTIMATE,
                           true};
}

void figure__add(struct figure *sum, struct figure part)
{
    amount__add(&sum->ns, part.ns);
    /* Sampling errors are independent, but one calibration is behind every correction. */
    if (part.sampled)
        sum->error_ns = amount__from_real(hypot((double)sum->error_ns, (double)part.error_ns));
    else
        amount__add(&sum->error_ns, part.error_ns);
    sum->sampled = sum->sampled || part.sampled;
    sum->quality = quality__of_sum(sum->quality, part.quality, sum->ns);
}

void figure__forgive_small_error(struct figure *sum)
{
    if (sum->quality == QUALITY_ESTIMATE && !sum->sampled &&
        (double)sum->error_ns <= EXACT_TOLERANCE * (double)sum->ns)
        *sum = (struct figure){.ns = sum->ns};
}

double figure__share(struct figure figure, uint64_t whole_ns)
{
    if (figure.quality == QUALITY_UNKNOWN || !whole_ns)
        return NAN;
    /* Samples can add up to a little more than the time in which they were taken. */
    return MIN((double)figure.ns / (double)whole_ns, 1.0);
}
