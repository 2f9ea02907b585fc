#include "monitor/job.h"

#include "base/clock.h"
#include "base/order.h"
#include "profile/amount.h"
#include "profile/reduce.h"

#include <string.h>

/* Of the processes that have ended, this many stay apart, and this many more for each rank. */
#define APART 32
#define APART_PER_RANK 4
#define MAX_APART 1024

#define MAX_FOLDED_PROGRAMS 16
#define MAX_FOLDED_DETAILS 2048
#define SPARE_NAMES 4096

#define NOTE_RUNNING "The job was still running when this was saved; later work is missing."
#define NOTE_BEGUN "The job had begun before the monitor did; earlier work is missing."

struct job {
    char *id;
    uint64_t epoch_ns, from_ns, until_ns;
    uint64_t resumed_ns;      /* processes from before this came from a file */
    struct profile *ended;    /* the run, the folded processes, and the names that `apart` uses */
    GPtrArray *apart;         /* struct process */
    GHashTable *ranks;        /* rank -> how many of `apart` have it */
    guint names_in_use;       /* in `ended`, when it was last rid of the others */
    struct profile *running;  /* as of the last snapshot */
    struct profile *previous; /* what `running` was, until job__end */
    GHashTable *untold;       /* the set of its processes that this snapshot has not told of yet */
    struct loss loss;
    uint64_t work, old_work; /* a sum that changes when the running processes do anything */
    bool changed, has_ended, had_begun, had_dropouts;
};

static guint hash_process(gconstpointer process)
{
    return ((const struct process *)process)->pid;
}

/* An exec starts a new record with the same pid. */
static gboolean same_process(gconstpointer left, gconstpointer right)
{
    const struct process *one = left, *other = right;

    return one->pid == other->pid && one->from_ns == other->from_ns;
}

struct job *job__new(const char *id, uint64_t epoch_ns)
{
    struct job *job = g_new0(struct job, 1);

    job->id = g_strdup(id);
    job->epoch_ns = epoch_ns;
    job->from_ns = UINT64_MAX;
    job->ended = profile__new();
    job->apart = g_ptr_array_new();
    job->ranks = g_hash_table_new(NULL, NULL);
    job->running = profile__new();
    job->untold = g_hash_table_new(hash_process, same_process);
    return job;
}

void job__free(struct job *job)
{
    for (guint i = 0; i < job->apart->len; i++)
        process__free(job->apart->pdata[i]);
    g_ptr_array_unref(job->apart);
    g_hash_table_unref(job->ranks);
    g_hash_table_unref(job->untold);
    profile__free(job->ended);
    profile__free(job->running);
    g_free(job->id);
    g_free(job);
}

/* Moves the process's times from one origin to another. */
static struct process *shift(struct process *process, uint64_t old_ns, uint64_t new_ns)
{
    process->from_ns = amount__less(amount__sum(process->from_ns, old_ns), new_ns);
    for (guint i = 0; i < process->gaps->len; i++) {
        struct gap *gap = &g_array_index(process->gaps, struct gap, i);

        gap->from_ns =
            MAX(amount__less(amount__sum(gap->from_ns, old_ns), new_ns), process->from_ns);
    }
    return process;
}

static void fold(struct job *job, struct process *process)
{
    const GPtrArray *folded = job->ended->processes;
    bool has_place = folded->len < MAX_FOLDED_PROGRAMS;
    unsigned details = 0, count;

    for (guint i = 0; i < folded->len; i++) {
        const struct process *entry = folded->pdata[i];

        has_place |= !g_strcmp0(entry->executable, process->executable);
        for (int kind = 0; kind < DETAIL_KINDS; kind++)
            details += process__details(entry, kind, &count) ? count : 0;
    }
    if (!has_place)
        g_clear_pointer(&process->executable, g_free);
    if (details > MAX_FOLDED_DETAILS)
        process__coarsen(process);
    profile__fold_process(job->ended, process);
}

static guint count_of_rank(const struct job *job, const struct process *process)
{
    return GPOINTER_TO_UINT(g_hash_table_lookup(job->ranks, GINT_TO_POINTER(process->rank)));
}

static void count_rank(struct job *job, const struct process *process, int change)
{
    guint count = count_of_rank(job, process) + change;

    if (count)
        g_hash_table_insert(job->ranks, GINT_TO_POINTER(process->rank), GUINT_TO_POINTER(count));
    else
        g_hash_table_remove(job->ranks, GINT_TO_POINTER(process->rank));
}

/* The briefest process of the rank that has the most. Slurm calls all of a script's rank 0. */
static guint least_telling(const struct job *job)
{
    uint64_t briefest_ns = 0;
    guint found = 0, most = 0;

    for (guint i = 0; i < job->apart->len; i++) {
        const struct process *process = job->apart->pdata[i];
        guint count = count_of_rank(job, process);

        if (count > most || (count == most && process->wall_ns < briefest_ns)) {
            found = i;
            most = count;
            briefest_ns = process->wall_ns;
        }
    }
    return found;
}

static guint count_names(const struct profile *profile)
{
    return profile->libraries->len + profile->routines->len + profile->places->len +
           profile->regions->len;
}

static void drop_unused_names(struct job *job)
{
    struct profile *old = job->ended;

    job->ended = profile__new();
    run__copy(old->runs->pdata[0], old, job->ended);
    for (guint i = 0; i < old->processes->len; i++)
        profile__fold_process(job->ended, process__copy(old->processes->pdata[i], old, job->ended));
    for (guint i = 0; i < job->apart->len; i++) {
        struct process *process = job->apart->pdata[i];

        job->apart->pdata[i] = process__copy(process, old, job->ended);
        process__free(process);
    }
    profile__free(old);
    job->names_in_use = count_names(job->ended);
}

/* Takes over a process that has ended, whose names are those of job.ended. */
static void keep(struct job *job, struct process *process)
{
    if (process->pid) {
        g_ptr_array_add(job->apart, process);
        count_rank(job, process, 1);
    } else {
        fold(job, process);
    }
    while (job->apart->len >
           MIN(APART + APART_PER_RANK * g_hash_table_size(job->ranks), MAX_APART)) {
        process = g_ptr_array_remove_index(job->apart, least_telling(job));
        count_rank(job, process, -1);
        fold(job, process);
    }
    if (count_names(job->ended) > 2 * job->names_in_use + SPARE_NAMES)
        drop_unused_names(job);
}

/* The node's notes and slices are left out: they tell of other users' work. */
static void take_settings(struct job *job, const struct run *node)
{
    if (!job->ended->runs->len) {
        struct run *run = profile__add_run(job->ended);

        run->host = g_strdup(node->host);
        run->subject = g_strconcat("job ", job->id, NULL);
        run->targets = g_strdup(node->targets);
        run->backend = g_strdup(node->backend);
        run->overhead_limit = node->overhead_limit;
        run->cost_limit_s = node->cost_limit_s;
        run->call_cost_ns = node->call_cost_ns;
    }

    struct run *run = job->ended->runs->pdata[0];
    run->sample_ns = MAX(run->sample_ns, node->sample_ns);
    run->costs.probes = MAX(run->costs.probes, node->costs.probes);
    run->costs.arm_ns = MAX(run->costs.arm_ns, node->costs.arm_ns);
    run->costs.exec_ns = MAX(run->costs.exec_ns, node->costs.exec_ns);
    run->costs.copied_bytes = MAX(run->costs.copied_bytes, node->costs.copied_bytes);
}

static uint64_t work_of(const struct process *process)
{
    uint64_t work = 1 + process->lost_calls + process->gaps->len;

    for (guint i = 0; i < process->threads->len; i++) {
        const struct thread *thread = process->threads->pdata[i];

        for (guint j = 0; j < thread->tallies->len; j++) {
            const struct tally *tally = &g_array_index(thread->tallies, struct tally, j);

            work += tally->calls + tally->total_ns + tally->sampled_total.ns;
        }
        for (guint j = 0; j < thread->untied->len; j++)
            work += g_array_index(thread->untied, struct library_time, j).time.ns;
    }
    return work;
}

void job__begin(struct job *job)
{
    job->previous = job->running;
    for (guint i = 0; i < job->previous->processes->len; i++)
        g_hash_table_add(job->untold, job->previous->processes->pdata[i]);
    job->running = profile__new();
    job->old_work = job->work;
    job->work = 0;
    job->changed = false;
}

/* A process that comes back brings all that it had done. */
static void forget_dropout(struct job *job, const struct process *process)
{
    guint place;

    if (!g_ptr_array_find_with_equal_func(job->apart, process, same_process, &place))
        return;

    struct process *dropout = g_ptr_array_remove_index(job->apart, place);
    count_rank(job, dropout, -1);
    process__free(dropout);
}

/* A process that leaves the job or the scope is never told of as ended, but its work stays. */
static void keep_dropouts(struct job *job)
{
    GHashTableIter untold;

    g_hash_table_iter_init(&untold, job->untold);
    for (void *process; g_hash_table_iter_next(&untold, &process, NULL);) {
        struct process *copy = process__copy(process, job->previous, job->ended);

        copy->running = false;
        keep(job, copy);
        job->changed = job->had_dropouts = true;
    }
    g_hash_table_remove_all(job->untold);
    g_clear_pointer(&job->previous, profile__free);
}

void job__add(struct job *job, const struct process *process, const struct profile *from)
{
    const struct run *node = from->runs->pdata[0];
    uint64_t until_ns = MIN(process->from_ns + process->wall_ns, node->wall_ns);
    struct profile *to = process->running ? job->running : job->ended;
    struct process *copy = shift(process__copy(process, from, to), job->epoch_ns, 0);

    if (!g_hash_table_remove(job->untold, copy) && job->had_dropouts)
        forget_dropout(job, copy);
    take_settings(job, node);
    job->had_begun |= !process->from_ns && !job->resumed_ns;
    job->from_ns = MIN(job->from_ns, copy->from_ns);
    job->until_ns = MAX(job->until_ns, job->epoch_ns + until_ns);
    if (process->running) {
        job->work += work_of(copy);
        g_ptr_array_add(job->running->processes, copy);
    } else {
        job->changed = true;
        keep(job, copy);
    }
}

bool job__end(struct job *job, bool goes_on)
{
    bool had_ended = job->has_ended;

    keep_dropouts(job);
    job->has_ended = !goes_on && !job->running->processes->len;
    return job->changed || job->work != job->old_work || job->has_ended != had_ended;
}

void job__miss(struct job *job, struct loss loss)
{
    if (loss.length_ns > job->loss.length_ns) {
        job->loss = loss;
        job->changed = true;
    }
}

bool job__has_ended(const struct job *job)
{
    return job->has_ended;
}

/* The process that was seen last, or with a tie each of them, stands for what the job missed. */
static uint64_t last_end(const struct profile *profile)
{
    uint64_t end_ns = 0;

    for (guint i = 0; i < profile->processes->len; i++) {
        const struct process *process = profile->processes->pdata[i];

        end_ns = MAX(end_ns, process->pid ? amount__sum(process->from_ns, process->wall_ns) : 0);
    }
    return end_ns;
}

void job__resume(struct job *job, const struct profile *earlier, uint64_t until_ns)
{
    const struct run *run = earlier->runs->pdata[0];
    uint64_t end_ns = last_end(earlier);

    job->resumed_ns = until_ns = MIN(until_ns, job->from_ns - 1);
    job->from_ns = amount__less(until_ns, run->wall_ns);
    job->had_begun = g_ptr_array_find_with_equal_func(run->notes, NOTE_BEGUN, g_str_equal, NULL);
    take_settings(job, run);

    struct gap absence = {.library = PROFILE_NONE,
                          .routine = PROFILE_NONE,
                          .reason = GAP_SUSPENDED,
                          .from_ns = until_ns,
                          .length_ns = amount__less(job->epoch_ns, until_ns)};
    for (guint i = 0; i < earlier->processes->len; i++) {
        struct process *process = process__copy(earlier->processes->pdata[i], earlier, job->ended);
        bool was_last = (process->pid || !end_ns) &&
                        amount__sum(process->from_ns, process->wall_ns) + MILLISECOND >= end_ns;

        shift(process, job->from_ns, 0);
        if (absence.length_ns && was_last)
            process__add_gap(process, &absence);
        keep(job, process);
    }
}

static bool same_program(const struct process *one, const struct process *other)
{
    return !g_strcmp0(one->executable, other->executable);
}

/* A process that ran on while the monitor was restarted is one process, unless it has become
 * another program. */
static void add_processes(const struct job *job, const GPtrArray *processes,
                          const struct profile *from, struct profile *to, GHashTable *earlier)
{
    for (guint i = 0; i < processes->len; i++) {
        const struct process *original = processes->pdata[i];
        struct process *process = shift(process__copy(original, from, to), 0, job->from_ns);
        void *pid = GINT_TO_POINTER(process->pid), *place;

        if (process->pid && original->from_ns <= job->resumed_ns) {
            g_hash_table_insert(earlier, pid, GUINT_TO_POINTER(to->processes->len));
        } else if (g_hash_table_steal_extended(earlier, pid, NULL, &place) &&
                   original->from_ns == job->epoch_ns &&
                   same_program(process, to->processes->pdata[GPOINTER_TO_UINT(place)])) {
            process__continue(process, to->processes->pdata[GPOINTER_TO_UINT(place)]);
            to->processes->pdata[GPOINTER_TO_UINT(place)] = process;
            continue;
        }
        g_ptr_array_add(to->processes, process);
    }
}

static int by_start(gconstpointer left, gconstpointer right)
{
    const struct process *one = *(struct process *const *)left;
    const struct process *other = *(struct process *const *)right;

    return ORDER(one->from_ns, other->from_ns);
}

/* The process that began last stands for those that were not seen. */
static void add_loss(const struct job *job, const struct profile *profile)
{
    struct process *last = NULL;
    struct gap gap = loss__gap(job->loss);

    for (guint i = 0; i < profile->processes->len; i++) {
        struct process *process = profile->processes->pdata[i];

        last = last && last->from_ns >= process->from_ns ? last : process;
    }
    gap.from_ns = amount__less(job->epoch_ns + gap.from_ns, job->from_ns);
    if (last && gap.length_ns)
        process__add_gap(last, &gap);
}

struct profile *job__profile(const struct job *job, uint64_t *until_ns)
{
    struct profile *profile = profile__new();
    struct run *run = run__copy(job->ended->runs->pdata[0], job->ended, profile);
    g_autoptr(GHashTable) earlier = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) apart = g_ptr_array_copy(job->apart, NULL, NULL);

    run->started = (int64_t)(job->from_ns / SECOND);
    run->wall_ns = amount__less(job->until_ns, job->from_ns);
    if (job->had_begun)
        g_ptr_array_add(run->notes, g_strdup(NOTE_BEGUN));
    if (!job->has_ended)
        g_ptr_array_add(run->notes, g_strdup(NOTE_RUNNING));
    g_ptr_array_sort(apart, by_start);
    add_processes(job, apart, job->ended, profile, earlier);
    add_processes(job, job->running->processes, job->running, profile, earlier);
    add_processes(job, job->ended->processes, job->ended, profile, earlier);
    add_loss(job, profile);
    *until_ns = job->until_ns;
    return profile;
}
