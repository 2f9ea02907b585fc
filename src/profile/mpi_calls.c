#include "profile/mpi_calls.h"

#include "base/order.h"
#include "profile/mpi_sums.h"

#include <string.h>

static void free_call(gpointer data)
{
    struct mpi_call_summary *call = data;

    g_array_unref(call->sizes);
    g_free(call);
}

struct mpi_calls mpi_calls__start(void)
{
    return (struct mpi_calls){g_ptr_array_new_with_free_func(free_call),
                              g_hash_table_new(g_str_hash, g_str_equal)};
}

struct mpi_call_summary *mpi_calls__row(struct mpi_calls *calls,
                                        const struct mpi_rank_call *of_rank)
{
    char *name = of_rank->row->routine->name;
    struct mpi_call_summary *call = g_hash_table_lookup(calls->by_name, name);

    if (!call) {
        call = g_new0(struct mpi_call_summary, 1);
        call->name = name;
        call->outside_wall = mpi_call__is_outside_wall(name);
        call->sizes = g_array_new(FALSE, TRUE, sizeof(struct mpi_size_summary));
        g_ptr_array_add(calls->rows, call);
        g_hash_table_insert(calls->by_name, name, call);
    }
    call->moves_data |= of_rank->moves_data;
    return call;
}

static void add_unsized(struct mpi_call_summary *call, const struct mpi_entry *entry,
                        const struct mpi_traffic *traffic)
{
    /* To the end of the power of two, since tables join the sizes within one. */
    uint64_t most = entry->bucket ? UINT64_MAX >> __builtin_clzll(entry->bucket) : UINT64_MAX;

    mpi_traffic__add(&call->unsized, traffic);
    call->most_unsized = MAX(call->most_unsized, most);
}

static void add_entry(struct mpi_calls *calls, const struct mpi_rank_view *view,
                      const struct mpi_entry *entry)
{
    const struct mpi_rank_call *of_rank = mpi_rank_view__call(view, entry->routine);

    if (!of_rank)
        return;

    struct mpi_call_summary *call = mpi_calls__row(calls, of_rank);
    struct mpi_traffic traffic = mpi_rank_view__entry(view, entry);

    if (entry->size == MPI_SIZE_KNOWN)
        mpi_sizes__add(call->sizes, mpi_size__start(entry->bucket), &traffic);
    else if (entry->size == MPI_SIZE_UNKNOWN)
        add_unsized(call, entry, &traffic);
    else if (entry->size == MPI_SIZE_OVERFLOW)
        mpi_traffic__add(&call->overflow, &traffic);
}

void mpi_calls__add_rank(struct mpi_calls *calls, const struct mpi_rank_view *view)
{
    for (guint i = 0; i < view->calls->len; i++) {
        const struct mpi_rank_call *of_rank = &g_array_index(view->calls, struct mpi_rank_call, i);
        struct mpi_call_summary *call = mpi_calls__row(calls, of_rank);

        mpi_traffic__add(&call->traffic, &of_rank->traffic);
        mpi_spread__add(&call->time_ns, view->totals.process, (double)of_rank->traffic.time.ns,
                        of_rank->traffic.time.quality);
    }
    for (unsigned i = 0; i < view->entry_count; i++)
        add_entry(calls, view, &view->entries[i]);
}

static void weaken_call(struct mpi_call_summary *call, enum coverage coverage)
{
    mpi_count__weaken(&call->traffic.calls);
    mpi_count__add(&call->traffic.bytes, mpi_count__of(0, !call->moves_data));
    if (coverage == COVERAGE_BLIND)
        figure__add(&call->traffic.time, (struct figure){.quality = QUALITY_LOWER_BOUND});
    else
        figure__add(&call->traffic.time, (struct figure){.quality = QUALITY_ESTIMATE});
    call->time_ns.quality = call->traffic.time.quality;
}

void mpi_calls__allow_for(struct mpi_calls *calls, const struct profile *profile,
                          const struct gaps *gaps)
{
    for (guint i = 0; i < profile->routines->len; i++) {
        const struct routine *routine = profile->routines->pdata[i];
        struct mpi_call_summary *call = g_hash_table_lookup(calls->by_name, routine->name);
        enum coverage coverage = call ? gaps__of_routine(gaps, i) : COVERAGE_FULL;

        if (coverage != COVERAGE_FULL)
            weaken_call(call, coverage);
    }
}

static void weaken_sizes(GArray *sizes, uint64_t up_to)
{
    for (guint i = 0; up_to && i < sizes->len; i++) {
        struct mpi_size_summary *size = &g_array_index(sizes, struct mpi_size_summary, i);

        if (size->bytes <= up_to)
            mpi_traffic__weaken(&size->traffic);
    }
}

/* The largest size that may lack some of its calls; 0 if none does. */
static uint64_t doubtful_sizes(const struct mpi_call_summary *call)
{
    if (!call->moves_data)
        return 0;
    if (call->overflow.calls.value || call->traffic.calls.quality != QUALITY_EXACT)
        return UINT64_MAX;
    return call->traffic.bytes.quality == QUALITY_EXACT ? 0 : call->most_unsized ?: UINT64_MAX;
}

static void settle_call(struct mpi_summary *summary, struct mpi_call_summary *call)
{
    const struct mpi_spread *all = &summary->totals.wall_ns;

    if (call->time_ns.singles < all->singles) {
        call->time_ns.min = 0;
        call->time_ns.min_rank = -1;
    }
    call->time_ns.mean = call->time_ns.total / (double)all->ranks;
    weaken_sizes(call->sizes, doubtful_sizes(call));
    for (guint i = 0; i < call->sizes->len; i++) {
        const struct mpi_size_summary *size =
            &g_array_index(call->sizes, struct mpi_size_summary, i);

        mpi_sizes__add(summary->sizes, size->bytes, &size->traffic);
    }
    mpi_traffic__add(&summary->unsized, &call->unsized);
    mpi_traffic__add(&summary->overflow, &call->overflow);
}

void mpi_calls__settle(struct mpi_calls *calls, struct mpi_summary *summary, bool bytes_missed)
{
    uint64_t doubtful = bytes_missed ? UINT64_MAX : 0;

    for (guint i = 0; i < calls->rows->len; i++) {
        settle_call(summary, calls->rows->pdata[i]);
        doubtful = MAX(doubtful, doubtful_sizes(calls->rows->pdata[i]));
    }
    weaken_sizes(summary->sizes, doubtful);
}

static int compare_calls(gconstpointer left, gconstpointer right)
{
    const struct mpi_call_summary *one = *(struct mpi_call_summary *const *)left;
    const struct mpi_call_summary *other = *(struct mpi_call_summary *const *)right;

    return ORDER(other->traffic.time.ns, one->traffic.time.ns) ?: strcmp(one->name, other->name);
}

GPtrArray *mpi_calls__finish(struct mpi_calls *calls)
{
    g_hash_table_unref(calls->by_name);
    g_ptr_array_sort(calls->rows, compare_calls);
    return calls->rows;
}
