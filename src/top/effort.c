#include "top/effort.h"

#include "profile/amount.h"
#include "profile/pack.h"

#define ONLY_THREAD 1

static struct thread *thread_of(const struct process *process)
{
    return process->threads->pdata[0];
}

GArray *effort__tallies(const struct process *process)
{
    return thread_of(process)->tallies;
}

struct process *effort__new(const struct process *labels)
{
    struct process *process = process__new(labels->pid);

    process->count = 0;
    process->comm = g_strdup(labels->comm);
    process->job = g_strdup(labels->job);
    process->user = g_strdup(labels->user);
    process->uid = labels->uid;
    process->rank = labels->rank;
    process->running = labels->running;
    process__thread(process, ONLY_THREAD);
    return process;
}

static uint32_t library_in(struct profile *to, const struct profile *from, uint32_t library)
{
    return library == PROFILE_NONE ? library
                                   : profile__library(to, from->libraries->pdata[library]);
}

static uint32_t routine_in(struct profile *to, const struct profile *from, uint32_t index)
{
    if (index == PROFILE_NONE)
        return index;

    const struct routine *routine = from->routines->pdata[index];
    return profile__routine(to, library_in(to, from, routine->library), routine->name,
                            routine->group);
}

static void add_thread(struct thread *sum, struct profile *to, const struct thread *part,
                       const struct profile *from)
{
    g_autoptr(GArray) tallies = thread__tallies(part);

    for (guint i = 0; i < tallies->len; i++) {
        const struct tally *tally = &g_array_index(tallies, struct tally, i);

        if (tally__is_used(tally))
            tally__add(thread__tally(sum, routine_in(to, from, tally->routine)), tally);
    }
    for (guint i = 0; i < part->untied->len; i++) {
        const struct library_time *untied = &g_array_index(part->untied, struct library_time, i);

        sampled__join(thread__untied(sum, library_in(to, from, untied->library)), &untied->time);
    }
}

void effort__add(struct process *sum, struct profile *to, const struct process *part,
                 const struct profile *from)
{
    sum->count += part->count;
    amount__add(&sum->overhead_ns, part->overhead_ns);
    amount__add(&sum->lost_calls, part->lost_calls);
    for (guint i = 0; i < part->threads->len; i++)
        add_thread(thread_of(sum), to, part->threads->pdata[i], from);
    for (guint i = 0; i < part->gaps->len; i++) {
        struct gap gap = g_array_index(part->gaps, struct gap, i);

        gap.library = library_in(to, from, gap.library);
        gap.routine = routine_in(to, from, gap.routine);
        process__add_gap(sum, &gap);
    }
}

static struct sampled samples_between(struct sampled before, struct sampled now)
{
    return (struct sampled){amount__less(now.ns, before.ns),
                            MAX(now.variance - before.variance, 0)};
}

/* Flops count when a call returns, though a long one did most of them in earlier intervals. */
static double share_of_work(const struct tally *before, const struct tally *now)
{
    uint64_t spent_ns = amount__less(now->total_ns, before->total_ns);
    uint64_t taken_ns = amount__less(now->flops_ns, before->flops_ns);

    return before->in_progress && taken_ns > spent_ns ? (double)spent_ns / (double)taken_ns : 1;
}

static struct tally tally_between(const struct tally *before, const struct tally *now)
{
    /* The time of an open call is taken back if its return is never seen. That hides as much of
     * the time of this interval, which `in_progress` makes a lower bound. */
    bool taken_back = now->total_ns < before->total_ns || now->missed_calls > before->missed_calls;
    double share = share_of_work(before, now);

    return (struct tally){
        .routine = now->routine,
        .calls = amount__less(now->calls, before->calls),
        .library_calls = amount__less(now->library_calls, before->library_calls),
        .timed_calls = amount__less(now->timed_calls, before->timed_calls),
        .in_progress = taken_back,
        .sampled_calls = amount__less(now->sampled_calls, before->sampled_calls),
        .total_ns = amount__less(now->total_ns, before->total_ns),
        .self_ns = amount__less(now->self_ns, before->self_ns),
        .correction_ns = amount__less(now->correction_ns, before->correction_ns),
        .sampled_total = samples_between(before->sampled_total, now->sampled_total),
        .sampled_self = samples_between(before->sampled_self, now->sampled_self),
        .sampled_callees = samples_between(before->sampled_callees, now->sampled_callees),
        .sized_calls = amount__less(now->sized_calls, before->sized_calls),
        .flops = share * MAX(now->flops - before->flops, 0),
        .outer_flops = share * MAX(now->outer_flops - before->outer_flops, 0),
    };
}

static guint hash_gap(gconstpointer key)
{
    const struct gap *gap = key;

    return gap->library * 1000003U + gap->routine;
}

static gboolean same_gap_and_length(gconstpointer left, gconstpointer right)
{
    const struct gap *one = left, *other = right;

    return one->library == other->library && one->routine == other->routine &&
           one->reason == other->reason && one->length_ns == other->length_ns;
}

/* A gap that has not grown was closed throughout. One of no stated length may be open any time. */
static void add_grown_gaps(struct process *between, const GArray *before, const GArray *now)
{
    g_autoptr(GHashTable) old = g_hash_table_new(hash_gap, same_gap_and_length);

    for (guint i = 0; i < before->len; i++)
        g_hash_table_add(old, &g_array_index(before, struct gap, i));
    for (guint i = 0; i < now->len; i++) {
        const struct gap *gap = &g_array_index(now, struct gap, i);

        if (!gap->length_ns || !g_hash_table_contains(old, gap))
            process__add_gap(between, gap);
    }
}

struct process *effort__between(struct process *before, struct process *now)
{
    struct process *between = effort__new(now);
    struct thread *from = thread_of(before), *to = thread_of(now), *done = thread_of(between);

    between->overhead_ns = amount__less(now->overhead_ns, before->overhead_ns);
    between->lost_calls = amount__less(now->lost_calls, before->lost_calls);
    for (guint i = 0; i < to->tallies->len; i++) {
        const struct tally *tally = &g_array_index(to->tallies, struct tally, i);

        *thread__tally(done, tally->routine) =
            tally_between(thread__tally(from, tally->routine), tally);
    }
    for (guint i = 0; i < to->untied->len; i++) {
        const struct library_time *untied = &g_array_index(to->untied, struct library_time, i);

        *thread__untied(done, untied->library) =
            samples_between(*thread__untied(from, untied->library), untied->time);
    }
    add_grown_gaps(between, before->gaps, now->gaps);
    return between;
}
