#include "profile/mpi_rank.h"

#include "profile/amount.h"
#include "profile/mpi_sums.h"
#include "profile/pack.h"
#include "profile/process.h"
#include "profile/work.h"

#include <string.h>

enum holding {
    HOLDS_MPI = 1,
    HOLDS_OTHERS = 2,
};

bool mpi_call__is_outside_wall(const char *name)
{
    return !strcmp(name, "MPI_Init") || !strcmp(name, "MPI_Init_thread") ||
           !strcmp(name, "MPI_Finalize");
}

bool mpi_call__sends(const char *name)
{
    return strstr(name, "send") || g_str_has_prefix(name, "MPI_Send") ||
           g_str_has_prefix(name, "MPI_Start");
}

static bool only_waits(const char *name)
{
    return strcasestr(name, "test") || strcasestr(name, "wait") || strcasestr(name, "probe") ||
           strcasestr(name, "barrier");
}

uint8_t *mpi_rank_view__survey(const struct profile *profile)
{
    uint8_t *survey = g_new0(uint8_t, profile->libraries->len + 1);

    for (guint i = 0; i < profile->routines->len; i++) {
        const struct routine *routine = profile->routines->pdata[i];

        survey[routine->library] |= routine__is_mpi(routine) ? HOLDS_MPI : HOLDS_OTHERS;
    }
    return survey;
}

static struct mpi_rank_call *find_call(const struct mpi_rank_view *view, uint32_t routine)
{
    guint place = GPOINTER_TO_UINT(g_hash_table_lookup(view->places, GUINT_TO_POINTER(routine)));

    return place ? &g_array_index(view->calls, struct mpi_rank_call, place - 1) : NULL;
}

const struct mpi_rank_call *mpi_rank_view__call(const struct mpi_rank_view *view, uint32_t routine)
{
    return find_call(view, routine);
}

/* What a gap does to a sum of times, even where it left no row behind. */
static void widen(struct figure *sum, const struct gap *gap, uint64_t sample_ns)
{
    if (!gap->sampled || !sample_ns)
        figure__add(sum, (struct figure){.quality = QUALITY_LOWER_BOUND});
    else if (!sum->sampled)
        figure__add(sum, (struct figure){0, sample_ns, QUALITY_ESTIMATE, true});
}

static void add_gap(struct mpi_rank_view *view, const uint8_t *survey, const struct gap *gap)
{
    const struct routine *routine =
        gap->routine == PROFILE_NONE ? NULL : view->summary->profile->routines->pdata[gap->routine];
    unsigned touches = routine                        ? (routine__is_mpi(routine) ? HOLDS_MPI : 0)
                       : gap->library == PROFILE_NONE ? HOLDS_MPI | HOLDS_OTHERS
                                                      : survey[gap->library];

    if (touches != HOLDS_MPI)
        widen(&view->totals.numerical, gap, view->summary->sample_ns);
    if (!(touches & HOLDS_MPI) || (routine && mpi_call__is_outside_wall(routine->name)))
        return;
    widen(&view->totals.traffic.time, gap, view->summary->sample_ns);
    view->complete = false;
    if (!routine || mpi_call__sends(routine->name))
        view->sends_complete = false;
    if (!routine || !strcmp(routine->name, "MPI_Pcontrol"))
        view->regions_complete = false;
    /* A routine that was counted for a while shows by its own entries whether it moves data. */
    if (!routine || (!find_call(view, gap->routine) && !only_waits(routine->name))) {
        mpi_count__weaken(&view->totals.traffic.bytes);
        view->bytes_missed = true;
    }
}

static void add_routine(struct mpi_rank_view *view, const struct routine_summary *row)
{
    const struct tally *tally = &row->tally;
    struct mpi_rank_call call = {row,
                                 {mpi_count__of(tally->calls, row->complete),
                                  mpi_count__of(tally->bytes, row->complete), row->total},
                                 tally->bytes};

    if (!routine__is_mpi(row->routine)) {
        figure__add(&view->totals.numerical, row->run_self);
        return;
    }
    g_array_append_val(view->calls, call);
    g_hash_table_insert(view->places, GUINT_TO_POINTER(tally->routine),
                        GUINT_TO_POINTER(view->calls->len));
    /* Self times, since MPI can call itself, or call back into a numerical library. */
    if (!mpi_call__is_outside_wall(row->routine->name))
        figure__add(&view->totals.traffic.time, row->run_self);
    if (mpi_call__sends(row->routine->name)) {
        figure__add(&view->send_time, row->total);
        view->sends_timed &= tally->timed_calls >= tally->calls;
    }
}

/* Entries tell which routines move data, and whether all of that is known. */
static void settle_bytes(struct mpi_rank_view *view)
{
    g_autofree uint64_t *dataless = g_new0(uint64_t, view->calls->len + 1);

    for (unsigned i = 0; i < view->entry_count; i++) {
        const struct mpi_entry *entry = &view->entries[i];
        struct mpi_rank_call *call = find_call(view, entry->routine);

        if (!call)
            continue;
        if (entry->size == MPI_SIZE_NONE)
            amount__add(&dataless[call - (struct mpi_rank_call *)view->calls->data], entry->calls);
        if (entry->size == MPI_SIZE_UNKNOWN)
            mpi_count__weaken(&call->traffic.bytes);
        call->moves_data |= entry->size == MPI_SIZE_KNOWN || entry->size == MPI_SIZE_UNKNOWN;
        view->overflowed |= entry->size == MPI_SIZE_OVERFLOW;
    }
    for (guint i = 0; i < view->calls->len; i++) {
        struct mpi_rank_call *call = &g_array_index(view->calls, struct mpi_rank_call, i);
        const struct tally *tally = &call->row->tally;

        if (dataless[i] && !call->moves_data)
            call->traffic.bytes = mpi_count__of(0, true);
        else if (amount__sum(tally->sized_calls, dataless[i]) < tally->calls)
            mpi_count__weaken(&call->traffic.bytes);
        call->moves_data |= call->traffic.bytes.quality != QUALITY_EXACT;
        mpi_count__add(&view->totals.traffic.calls, call->traffic.calls);
        mpi_count__add(&view->totals.traffic.bytes, call->traffic.bytes);
    }
}

static bool calls_mpi(const struct mpi_rank_view *view, const struct thread *thread)
{
    g_autoptr(GArray) tallies = thread__tallies(thread);

    for (guint i = 0; i < tallies->len; i++) {
        const struct tally *tally = &g_array_index(tallies, struct tally, i);

        if (tally__is_used(tally) && find_call(view, tally->routine))
            return true;
    }
    return false;
}

static void add_threads(struct mpi_rank_view *view, const uint8_t *survey)
{
    const struct process *process = view->totals.process;
    uint64_t span_ns = 0;

    for (guint i = 0; i < process->threads->len; i++) {
        const struct thread *thread = process->threads->pdata[i];
        double most_ns = (double)view->totals.wall_ns / MAX(process->count, 1) * thread->count;

        if (process__is_worker(process, thread))
            continue;
        if (calls_mpi(view, thread))
            amount__add(&span_ns, MIN(thread->run_ns, amount__from_real(most_ns)));
        for (guint j = 0; j < thread->untied->len; j++) {
            const struct library_time *untied =
                &g_array_index(thread->untied, struct library_time, j);

            figure__add(survey[untied->library] == HOLDS_MPI ? &view->totals.traffic.time
                                                             : &view->totals.numerical,
                        figure__sampled(&untied->time, view->summary->sample_ns));
        }
    }
    view->totals.span_ns = MAX(span_ns, view->totals.wall_ns);
}

/* Only a run's description says what it looked for. It names groups first. */
static bool targeted_all(const struct profile *profile, const struct process *process)
{
    const struct run *run = process__run(process, profile);
    const char *targets = run && run->targets ? run->targets : "";

    for (const char *at = targets; (at = strstr(at, "MPI")); at++) {
        const char *start = at > targets && at[-1] == 'P' ? at - 1 : at;
        const char *end = at + strlen("MPI") +
                          (at[3] == '*'                    ? 1
                           : g_str_has_prefix(at, "MPI_*") ? 2
                                                           : 0);

        if ((start == targets || start[-1] == ' ') && strchr(", ", *end))
            return true;
    }
    return false;
}

/* Routines that were no targets may have been called all the same. */
static void allow_for_others(struct mpi_rank_view *view)
{
    mpi_traffic__weaken(&view->totals.traffic);
    view->complete = view->sends_complete = false;
    view->bytes_missed = true;
}

void mpi_rank_view__init(struct mpi_rank_view *view, const struct summary *whole,
                         const uint8_t *survey, const struct process *process)
{
    GArray *entries = process__list_details(process, DETAIL_MPI_ENTRY);

    *view = (struct mpi_rank_view){
        .totals = {.process = process, .wall_ns = process__mpi_wall(process)},
        .summary = summary__of_process(whole, process),
        .calls = g_array_new(FALSE, TRUE, sizeof(struct mpi_rank_call)),
        .all_targeted = targeted_all(whole->profile, process),
        .complete = true,
        .sends_complete = true,
        .regions_complete = true,
        .sends_timed = true,
        .places = g_hash_table_new(NULL, NULL),
    };
    view->entry_count = entries->len;
    view->entries = (const struct mpi_entry *)g_array_free(entries, FALSE);
    for (guint i = 0; i < view->summary->routines->len; i++)
        add_routine(view, view->summary->routines->pdata[i]);
    settle_bytes(view);
    add_threads(view, survey);
    for (guint i = 0; i < process->gaps->len; i++)
        add_gap(view, survey, &g_array_index(process->gaps, struct gap, i));
    if (!view->all_targeted)
        allow_for_others(view);
    mpi_count__add(&view->totals.traffic.calls, mpi_count__of(0, view->complete));
    figure__forgive_small_error(&view->totals.traffic.time);
    figure__forgive_small_error(&view->totals.numerical);
    struct measure flops = work__flops(view->summary);
    view->totals.flops = flops.quality == QUALITY_UNKNOWN ? 0 : flops.value;
    view->totals.flops_quality = flops.quality;
}

void mpi_rank_view__clear(struct mpi_rank_view *view)
{
    summary__free(view->summary);
    g_free((void *)view->entries);
    g_array_unref(view->calls);
    g_hash_table_unref(view->places);
}

/* A part of a time that was measured call by call, with its part of the error. */
static struct figure part_of(struct figure whole, uint64_t ns, bool all_timed)
{
    struct figure part = {0};
    bool is_estimate = whole.quality == QUALITY_ESTIMATE && !whole.sampled;
    double fraction = whole.ns ? MIN((double)ns / (double)whole.ns, 1) : 0;

    figure__add(&part,
                (struct figure){
                    .ns = ns,
                    .error_ns = is_estimate ? amount__from_real(fraction * whole.error_ns) : 0,
                    .quality = !all_timed    ? QUALITY_LOWER_BOUND
                               : is_estimate ? QUALITY_ESTIMATE
                                             : QUALITY_EXACT,
                });
    return part;
}

struct mpi_traffic mpi_rank_view__entry(const struct mpi_rank_view *view,
                                        const struct mpi_entry *entry)
{
    const struct mpi_rank_call *call = find_call(view, entry->routine);
    bool complete = call->row->complete;
    bool sized = entry->size == MPI_SIZE_OVERFLOW ? call->traffic.bytes.quality == QUALITY_EXACT
                 : entry->size == MPI_SIZE_KNOWN  ? complete
                                                  : entry->size == MPI_SIZE_NONE;

    return (struct mpi_traffic){
        mpi_count__of(entry->calls, complete),
        mpi_count__of(entry->bytes, sized),
        part_of(call->row->total, entry->total_ns, complete && entry->timed_calls >= entry->calls),
    };
}

struct mpi_traffic mpi_rank_view__pair(const struct mpi_rank_view *view,
                                       const struct mpi_pair *pair)
{
    return (struct mpi_traffic){
        mpi_count__of(pair->messages, view->sends_complete),
        mpi_count__of(pair->bytes, view->sends_complete && !pair->unsized_messages),
        part_of(view->send_time, pair->total_ns, view->sends_complete && view->sends_timed),
    };
}
