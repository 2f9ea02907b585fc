/* What one thread measured and sampled. */
#include "profile/amount.h"
#include "profile/profile.h"

struct tally *thread__tally(struct thread *thread, uint32_t routine)
{
    GArray *tallies = thread->tallies;
    guint place = 0;

    while (place < tallies->len && g_array_index(tallies, struct tally, place).routine != routine)
        place++;
    if (place == tallies->len)
        g_array_append_vals(tallies, &(struct tally){.routine = routine}, 1);
    return &g_array_index(tallies, struct tally, place);
}

struct sampled *thread__untied(struct thread *thread, uint32_t library)
{
    GArray *untied = thread->untied;
    guint place = 0;

    while (place < untied->len &&
           g_array_index(untied, struct library_time, place).library != library)
        place++;
    if (place == untied->len)
        g_array_append_vals(untied, &(struct library_time){.library = library}, 1);
    return &g_array_index(untied, struct library_time, place).time;
}

void sampled__join(struct sampled *sum, const struct sampled *part)
{
    amount__add(&sum->ns, part->ns);
    sum->variance = MIN(sum->variance + part->variance, VARIANCE_MAX);
}

void sampled__add(struct sampled *sum, uint64_t weight_ns)
{
    sampled__join(sum, &(struct sampled){weight_ns, (double)weight_ns * (double)weight_ns});
}

void tally__add(struct tally *sum, const struct tally *part)
{
    if (part->timed_calls) {
        sum->min_ns = sum->timed_calls ? MIN(sum->min_ns, part->min_ns) : part->min_ns;
        sum->max_ns = sum->timed_calls ? MAX(sum->max_ns, part->max_ns) : part->max_ns;
    }
    amount__add(&sum->calls, part->calls);
    amount__add(&sum->library_calls, part->library_calls);
    amount__add(&sum->unplaced_calls, part->unplaced_calls);
    amount__add(&sum->timed_calls, part->timed_calls);
    amount__add(&sum->in_progress, part->in_progress);
    amount__add(&sum->missed_calls, part->missed_calls);
    amount__add(&sum->sampled_calls, part->sampled_calls);
    amount__add(&sum->total_ns, part->total_ns);
    amount__add(&sum->self_ns, part->self_ns);
    amount__add(&sum->overhead_ns, part->overhead_ns);
    amount__add(&sum->correction_ns, part->correction_ns);
    sampled__join(&sum->sampled_total, &part->sampled_total);
    sampled__join(&sum->sampled_self, &part->sampled_self);
    sampled__join(&sum->sampled_callees, &part->sampled_callees);
    for (int bucket = 0; bucket < HISTOGRAM_BUCKETS; bucket++)
        amount__add(&sum->histogram[bucket], part->histogram[bucket]);
}

bool tally__is_used(const struct tally *tally)
{
    return tally->calls || tally->in_progress || tally->total_ns || tally->sampled_total.ns ||
           tally->sampled_self.ns;
}

bool thread__is_used(const struct thread *thread)
{
    for (guint i = 0; i < thread->tallies->len; i++) {
        if (tally__is_used(&g_array_index(thread->tallies, struct tally, i)))
            return true;
    }
    for (guint i = 0; i < thread->untied->len; i++) {
        if (g_array_index(thread->untied, struct library_time, i).time.ns)
            return true;
    }
    return false;
}
