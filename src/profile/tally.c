/* What one thread measured and sampled. */
#include "profile/amount.h"
#include "profile/process.h"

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
    layout__add(RECORD_TALLY, sum, part);
}

void thread__add_times(struct thread *sum, const struct thread *part)
{
    for (guint i = 0; i < part->tallies->len; i++) {
        const struct tally *tally = &g_array_index(part->tallies, struct tally, i);

        tally__add(thread__tally(sum, tally->routine), tally);
    }
    for (guint i = 0; i < part->untied->len; i++) {
        const struct library_time *untied = &g_array_index(part->untied, struct library_time, i);

        sampled__join(thread__untied(sum, untied->library), &untied->time);
    }
}

bool tally__is_used(const struct tally *tally)
{
    return tally->calls || tally->in_progress || tally->total_ns || tally->sampled_total.ns ||
           tally->sampled_self.ns;
}

bool thread__is_used(const struct thread *thread)
{
    const GArray *tallies = thread->tallies;

    if (!tallies)
        return thread->was_used;
    for (guint i = 0; i < tallies->len; i++) {
        if (tally__is_used(&g_array_index(tallies, struct tally, i)))
            return true;
    }
    for (guint i = 0; i < thread->untied->len; i++) {
        if (g_array_index(thread->untied, struct library_time, i).time.ns)
            return true;
    }
    return false;
}
