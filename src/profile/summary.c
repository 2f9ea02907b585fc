#include "profile/summary.h"

#include "profile/amount.h"
#include "profile/pack.h"
#include "profile/process.h"

#include <string.h>

enum side {
    SIDE_RUN,
    SIDE_WORKERS,
    SIDES,
};

struct routine_sums {
    struct routine_summary *row;
    struct tally sides[SIDES];
    bool threads_unknown;
    bool unsampled; /* some run left calls to sampling, and took no samples */
};

struct library_sums {
    struct library_summary *row;
    uint32_t library;
    struct sampled untied[SIDES];
};

/* Tables, not arrays: a thread uses a few of the thousands of routines that a profile may name. */
struct builder {
    struct summary *summary;
    GHashTable *routines;  /* index -> struct routine_sums */
    GHashTable *libraries; /* index -> struct library_sums */
};

static struct builder start(const struct profile *profile, const struct summary *parent)
{
    struct summary *summary = g_new0(struct summary, 1);

    summary->profile = profile;
    summary->routines = g_ptr_array_new_with_free_func(g_free);
    summary->libraries = g_ptr_array_new_with_free_func(g_free);
    if (parent) {
        summary->wall_ns = parent->wall_ns;
        summary->sample_ns = parent->sample_ns;
        summary->call_cost_ns = parent->call_cost_ns;
    }
    return (struct builder){summary, g_hash_table_new_full(NULL, NULL, NULL, g_free),
                            g_hash_table_new_full(NULL, NULL, NULL, g_free)};
}

static struct routine_sums *routine_sums(struct builder *builder, uint32_t routine)
{
    struct routine_sums *sums = g_hash_table_lookup(builder->routines, GUINT_TO_POINTER(routine));

    if (!sums) {
        sums = g_new0(struct routine_sums, 1);
        sums->row = g_new0(struct routine_summary, 1);
        sums->row->routine = builder->summary->profile->routines->pdata[routine];
        sums->row->tally.routine = routine;
        g_ptr_array_add(builder->summary->routines, sums->row);
        g_hash_table_insert(builder->routines, GUINT_TO_POINTER(routine), sums);
    }
    return sums;
}

static struct library_sums *library_sums(struct builder *builder, uint32_t library)
{
    struct library_sums *sums = g_hash_table_lookup(builder->libraries, GUINT_TO_POINTER(library));

    if (!sums) {
        sums = g_new0(struct library_sums, 1);
        sums->library = library;
        sums->row = g_new0(struct library_summary, 1);
        sums->row->path = builder->summary->profile->libraries->pdata[library];
        g_ptr_array_add(builder->summary->libraries, sums->row);
        g_hash_table_insert(builder->libraries, GUINT_TO_POINTER(library), sums);
    }
    return sums;
}

/* Merged runs may differ in it. */
static uint64_t sample_period(const struct profile *profile, const struct process *process)
{
    const struct run *run = process__run(process, profile);

    return run ? run->sample_ns : 0;
}

static void add_tally(struct builder *builder, const struct thread *thread, enum side side,
                      const struct tally *tally, uint64_t sample_ns)
{
    struct routine_sums *sums = routine_sums(builder, tally->routine);
    struct routine_summary *row = sums->row;
    enum coverage coverage = gaps__of_routine(builder->summary->gaps, tally->routine);
    struct figure total = figure__total(tally, (struct conditions){coverage, sample_ns});

    if (tally->sampled_calls && !sample_ns && !tally->sampled_total.ns)
        sums->unsampled = true;
    if (!row->threads && tally->timed_calls)
        sums->sides[side] = *tally;
    else
        tally__add(&sums->sides[side], tally);
    if (thread->count != 1)
        sums->threads_unknown = true;
    if (!row->threads || total.ns > row->thread_max.ns)
        row->thread_max = total;
    if (!row->threads || total.ns < row->thread_min.ns)
        row->thread_min = total;
    row->threads++;
}

static void add_thread(struct builder *builder, const struct process *process,
                       const struct thread *thread)
{
    struct summary *summary = builder->summary;
    enum side side = process__is_worker(process, thread) ? SIDE_WORKERS : SIDE_RUN;
    g_autoptr(GArray) tallies = thread__tallies(thread);

    amount__add(&summary->threads, thread->count);
    if (side == SIDE_WORKERS)
        amount__add(&summary->workers, thread->count);
    else if (thread__is_used(thread))
        amount__add(&summary->run_ns, thread->run_ns);
    for (guint i = 0; i < tallies->len; i++) {
        const struct tally *tally = &g_array_index(tallies, struct tally, i);

        if (tally__is_used(tally))
            add_tally(builder, thread, side, tally, sample_period(summary->profile, process));
    }
    for (guint i = 0; i < thread->untied->len; i++) {
        const struct library_time *untied = &g_array_index(thread->untied, struct library_time, i);

        if (untied->time.ns)
            sampled__join(&library_sums(builder, untied->library)->untied[side], &untied->time);
    }
}

static void add_dataless_calls(struct builder *builder, const struct process *process)
{
    if (!process__has_details(process, DETAIL_MPI_ENTRY))
        return;

    g_autoptr(GArray) entries = process__list_details(process, DETAIL_MPI_ENTRY);
    for (guint i = 0; i < entries->len; i++) {
        const struct mpi_entry *entry = &g_array_index(entries, struct mpi_entry, i);
        struct routine_sums *sums =
            g_hash_table_lookup(builder->routines, GUINT_TO_POINTER(entry->routine));

        if (sums && entry->size == MPI_SIZE_NONE)
            amount__add(&sums->row->dataless_calls, entry->calls);
    }
}

/* MPI's entries are the process's. Where they account for all its calls, they do for a thread's. */
static void inherit_dataless_calls(struct builder *builder, const struct summary *of_process)
{
    for (guint i = 0; i < of_process->routines->len; i++) {
        const struct routine_summary *whole = of_process->routines->pdata[i];
        struct routine_sums *sums =
            g_hash_table_lookup(builder->routines, GUINT_TO_POINTER(whole->tally.routine));

        if (sums &&
            amount__sum(whole->tally.sized_calls, whole->dataless_calls) >= whole->tally.calls)
            sums->row->dataless_calls = whole->dataless_calls;
    }
}

static void add_process(struct builder *builder, const struct process *process)
{
    struct summary *summary = builder->summary;

    amount__add(&summary->processes, process->count);
    amount__add(&summary->overhead_ns, process->overhead_ns);
    amount__add(&summary->lost_calls, process->lost_calls);
    amount__add(&summary->lost_threads, process->lost_threads);
    for (guint i = 0; i < process->threads->len; i++)
        add_thread(builder, process, process->threads->pdata[i]);
    add_dataless_calls(builder, process);
}

static void finish_routine(struct builder *builder, struct routine_sums *sums)
{
    struct routine_summary *row = sums->row;
    struct tally *tally = &row->tally;
    struct conditions conditions = {gaps__of_routine(builder->summary->gaps, tally->routine),
                                    builder->summary->sample_ns};
    struct library_summary *library = library_sums(builder, row->routine->library)->row;

    sums->sides[SIDE_RUN].routine = tally->routine;
    *tally = sums->sides[SIDE_RUN];
    if (tally__is_used(&sums->sides[SIDE_WORKERS]))
        tally__add(tally, &sums->sides[SIDE_WORKERS]);
    row->complete = conditions.coverage == COVERAGE_FULL;
    if (sums->unsampled)
        conditions.coverage = COVERAGE_BLIND;
    row->program_calls =
        amount__less(tally->calls, amount__sum(tally->library_calls, tally->unplaced_calls));
    row->total = figure__total(tally, conditions);
    row->self = figure__self(tally, conditions);
    row->min = figure__min(tally, conditions);
    row->max = figure__max(tally, conditions);
    if (sums->threads_unknown) {
        row->threads = 0;
        row->thread_min = row->thread_max = (struct figure){.quality = QUALITY_UNKNOWN};
    }
    if (tally__is_used(&sums->sides[SIDE_RUN]) || !row->complete) {
        row->run_total = figure__total(&sums->sides[SIDE_RUN], conditions);
        row->run_self = figure__self(&sums->sides[SIDE_RUN], conditions);
        figure__add(&library->time, row->run_self);
    }
    if (tally__is_used(&sums->sides[SIDE_WORKERS]))
        figure__add(&library->workers, figure__self(&sums->sides[SIDE_WORKERS], conditions));
}

/* A gap bears on a sum even where it left no row behind. */
static void finish_sum(struct figure *sum, enum coverage coverage, uint64_t sample_ns)
{
    if (coverage == COVERAGE_BLIND || (coverage == COVERAGE_SAMPLED && !sample_ns && !sum->sampled))
        figure__add(sum, (struct figure){.quality = QUALITY_LOWER_BOUND});
    else if (coverage == COVERAGE_SAMPLED && !sum->sampled)
        figure__add(sum, (struct figure){0, sample_ns, QUALITY_ESTIMATE, true});
    else
        figure__forgive_small_error(sum);
}

static void finish_library(struct summary *summary, const struct library_sums *sums)
{
    struct library_summary *row = sums->row;

    row->untied = figure__sampled(&sums->untied[SIDE_RUN], summary->sample_ns);
    figure__add(&row->time, row->untied);
    figure__add(&row->workers, figure__sampled(&sums->untied[SIDE_WORKERS], summary->sample_ns));
    /* Only samples can show that workers did nothing. */
    if (!row->workers.ns)
        finish_sum(&row->workers, COVERAGE_SAMPLED, summary->sample_ns);
    finish_sum(&row->time, gaps__of_library(summary->gaps, sums->library), summary->sample_ns);
}

static void finish_shares(struct summary *summary)
{
    for (guint i = 0; i < summary->libraries->len; i++)
        figure__add(&summary->inside,
                    ((const struct library_summary *)summary->libraries->pdata[i])->time);
    finish_sum(&summary->inside, gaps__worst(summary->gaps), summary->sample_ns);
    summary->outside = summary->inside;
    summary->outside.ns = amount__less(summary->run_ns, summary->inside.ns);
    if (!summary->run_ns)
        summary->outside = (struct figure){.quality = QUALITY_UNKNOWN};
    else if (summary->inside.quality == QUALITY_LOWER_BOUND)
        summary->outside.quality = QUALITY_UPPER_BOUND;
}

static int compare_routines(gconstpointer left, gconstpointer right)
{
    const struct routine_summary *one = *(struct routine_summary *const *)left;
    const struct routine_summary *other = *(struct routine_summary *const *)right;

    return amount__larger_first(one->total.ns, other->total.ns)
               ?: amount__larger_first(one->tally.calls, other->tally.calls)
               ?: strcmp(one->routine->name, other->routine->name);
}

static int compare_libraries(gconstpointer left, gconstpointer right)
{
    const struct library_summary *one = *(struct library_summary *const *)left;
    const struct library_summary *other = *(struct library_summary *const *)right;

    return amount__larger_first(one->time.ns, other->time.ns) ?: strcmp(one->path, other->path);
}

static struct summary *finish(struct builder *builder)
{
    struct summary *summary = builder->summary;
    GHashTableIter iterator;
    gpointer sums;

    for (guint i = 0; i < summary->routines->len; i++) {
        const struct routine_summary *row = summary->routines->pdata[i];

        finish_routine(builder, routine_sums(builder, row->tally.routine));
    }
    g_hash_table_iter_init(&iterator, builder->libraries);
    while (g_hash_table_iter_next(&iterator, NULL, &sums))
        finish_library(summary, sums);
    g_ptr_array_sort(summary->routines, compare_routines);
    g_ptr_array_sort(summary->libraries, compare_libraries);
    finish_shares(summary);
    g_hash_table_unref(builder->routines);
    g_hash_table_unref(builder->libraries);
    return summary;
}

static struct builder start_whole(const struct profile *profile)
{
    struct builder builder = start(profile, NULL);
    struct summary *summary = builder.summary;

    for (guint i = 0; i < profile->runs->len; i++) {
        const struct run *run = profile->runs->pdata[i];

        summary->wall_ns = MAX(summary->wall_ns, run->wall_ns);
        summary->sample_ns = MAX(summary->sample_ns, run->sample_ns);
        summary->call_cost_ns = MAX(summary->call_cost_ns, run->call_cost_ns);
    }
    summary->gaps = gaps__new(profile);
    return builder;
}

struct summary *summary__of_runs(const struct profile *profile)
{
    struct builder builder = start_whole(profile);

    return finish(&builder);
}

struct summary *summary__of_profile(const struct profile *profile)
{
    struct builder builder = start_whole(profile);

    for (guint i = 0; i < profile->processes->len; i++)
        gaps__add_process(builder.summary->gaps, profile->processes->pdata[i]);
    for (guint i = 0; i < profile->processes->len; i++)
        add_process(&builder, profile->processes->pdata[i]);
    return finish(&builder);
}

struct summary *summary__of_processes(const struct summary *whole,
                                      const struct process *const *processes, guint count)
{
    struct builder builder = start(whole->profile, whole);
    struct summary *summary = builder.summary;

    summary->sample_ns = 0;
    summary->gaps = gaps__new(whole->profile);
    for (guint i = 0; i < count; i++) {
        summary->sample_ns = MAX(summary->sample_ns, sample_period(whole->profile, processes[i]));
        gaps__add_process(summary->gaps, processes[i]);
    }
    for (guint i = 0; i < count; i++)
        add_process(&builder, processes[i]);
    return finish(&builder);
}

struct summary *summary__of_process(const struct summary *whole, const struct process *process)
{
    return summary__of_processes(whole, &process, 1);
}

struct summary *summary__of_thread(const struct summary *of_process, const struct process *process,
                                   const struct thread *thread)
{
    struct builder builder = start(of_process->profile, of_process);

    builder.summary->gaps = of_process->gaps;
    builder.summary->borrows_gaps = true;
    add_thread(&builder, process, thread);
    inherit_dataless_calls(&builder, of_process);
    return finish(&builder);
}

void summary__free(struct summary *summary)
{
    if (!summary->borrows_gaps)
        gaps__free(summary->gaps);
    g_ptr_array_unref(summary->routines);
    g_ptr_array_unref(summary->libraries);
    g_free(summary);
}

const struct routine_summary **summary__rows_by_routine(const struct summary *summary)
{
    const struct routine_summary **rows =
        g_new0(const struct routine_summary *, summary->profile->routines->len + 1);

    for (guint i = 0; i < summary->routines->len; i++) {
        const struct routine_summary *row = summary->routines->pdata[i];

        rows[row->tally.routine] = row;
    }
    return rows;
}

struct figure summary__part_of(const struct routine_summary *row, const struct tally *part,
                               struct conditions conditions)
{
    struct tally corrected = *part;
    double each_ns = (double)row->tally.correction_ns / (double)MAX(row->tally.timed_calls, 1);

    corrected.correction_ns = amount__from_real(each_ns * (double)part->timed_calls);
    return figure__total(&corrected, conditions);
}
