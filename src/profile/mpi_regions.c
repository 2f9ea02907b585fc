#include "profile/mpi_regions.h"

#include "base/order.h"
#include "profile/amount.h"
#include "profile/mpi_sums.h"
#include "profile/pack.h"

#include <string.h>

struct region_sums {
    struct mpi_region_summary *row;
    struct mpi_calls calls;
    /* Of the rank that is being added: */
    struct mpi_traffic traffic;
    struct mpi_region visit;
    bool visited;
};

struct mpi_regions {
    const struct profile *profile;
    GHashTable *sums;   /* index -> struct region_sums */
    GPtrArray *visited; /* struct region_sums, of the rank that is being added */
    bool missed;        /* some rank may have entered a region unseen */
};

struct mpi_regions *mpi_regions__start(const struct profile *profile)
{
    struct mpi_regions *regions = g_new(struct mpi_regions, 1);

    *regions = (struct mpi_regions){profile, g_hash_table_new_full(NULL, NULL, NULL, g_free),
                                    g_ptr_array_new(), false};
    return regions;
}

static struct region_sums *visit_region(struct mpi_regions *regions, uint32_t region)
{
    struct region_sums *sums = g_hash_table_lookup(regions->sums, GUINT_TO_POINTER(region));

    if (!sums) {
        sums = g_new0(struct region_sums, 1);
        sums->calls = mpi_calls__start();
        sums->row = g_new0(struct mpi_region_summary, 1);
        sums->row->name = regions->profile->regions->pdata[region];
        g_hash_table_insert(regions->sums, GUINT_TO_POINTER(region), sums);
    }
    if (!sums->visited) {
        *sums = (struct region_sums){.row = sums->row, .calls = sums->calls, .visited = true};
        g_ptr_array_add(regions->visited, sums);
    }
    return sums;
}

static void add_entry(struct mpi_regions *regions, const struct mpi_rank_view *view,
                      const struct mpi_entry *entry)
{
    const struct mpi_rank_call *of_rank = mpi_rank_view__call(view, entry->routine);

    if (!of_rank || mpi_call__is_outside_wall(of_rank->row->routine->name))
        return;

    struct region_sums *sums = visit_region(regions, entry->region);
    struct mpi_traffic traffic = mpi_rank_view__entry(view, entry);

    mpi_traffic__add(&sums->traffic, &traffic);
    mpi_traffic__add(&mpi_calls__row(&sums->calls, of_rank)->traffic, &traffic);
}

static bool is_unknown(const struct region_sums *sums)
{
    return g_str_equal(sums->row->name, UNKNOWN_REGION);
}

static void add_visited(struct mpi_regions *regions, const struct mpi_rank_view *view)
{
    const struct process *process = view->totals.process;
    double threads = (double)view->totals.span_ns / (double)MAX(view->totals.wall_ns, 1);
    bool has_unknown = false;

    for (guint i = 0; i < regions->visited->len; i++)
        has_unknown |= is_unknown(regions->visited->pdata[i]);
    regions->missed |= has_unknown || !view->regions_complete;
    for (guint i = 0; i < regions->visited->len; i++) {
        struct region_sums *sums = regions->visited->pdata[i];
        bool seen = view->regions_complete && sums->visit.entries && !is_unknown(sums);
        uint64_t wall_ns = sums->visit.wall_ns;

        if (!view->complete || view->overflowed || has_unknown)
            mpi_traffic__weaken(&sums->traffic);
        mpi_count__add(&sums->row->entries, mpi_count__of(sums->visit.entries, seen));
        mpi_totals__add(&sums->row->totals, process, &sums->traffic, mpi_count__of(wall_ns, seen),
                        sums->traffic.time.ns > wall_ns ? amount__from_real(threads * wall_ns)
                                                        : wall_ns);
        sums->visited = false;
    }
    g_ptr_array_set_size(regions->visited, 0);
}

void mpi_regions__add_rank(struct mpi_regions *regions, const struct mpi_rank_view *view)
{
    g_autoptr(GArray) visits = process__list_details(view->totals.process, DETAIL_MPI_REGION);

    for (unsigned i = 0; i < view->entry_count; i++)
        if (view->entries[i].region != PROFILE_NONE)
            add_entry(regions, view, &view->entries[i]);
    for (guint i = 0; i < visits->len; i++) {
        const struct mpi_region *visit = &g_array_index(visits, struct mpi_region, i);

        if (visit->region != PROFILE_NONE)
            visit_region(regions, visit->region)->visit = *visit;
    }
    add_visited(regions, view);
}

static void settle(struct mpi_region_summary *region, bool missed, const struct mpi_calls *overall,
                   uint64_t all_ranks)
{
    uint64_t ranks = region->totals.wall_ns.ranks;

    region->ranks = mpi_count__of(ranks, !missed || ranks == all_ranks);
    if (missed) {
        mpi_count__weaken(&region->entries);
        mpi_traffic__weaken(&region->totals.traffic);
    }
    for (guint i = 0; i < region->totals.by_call->len; i++) {
        struct mpi_call_summary *call = region->totals.by_call->pdata[i];
        const struct mpi_call_summary *whole = g_hash_table_lookup(overall->by_name, call->name);

        if (missed || whole->overflow.calls.value || whole->traffic.calls.quality != QUALITY_EXACT)
            mpi_traffic__weaken(&call->traffic);
        if (!call->moves_data)
            call->traffic.bytes = mpi_count__of(0, true);
    }
}

static void free_region(gpointer data)
{
    struct mpi_region_summary *region = data;

    g_ptr_array_unref(region->totals.by_call);
    g_free(region);
}

static int compare_regions(gconstpointer left, gconstpointer right)
{
    const struct mpi_region_summary *one = *(struct mpi_region_summary *const *)left;
    const struct mpi_region_summary *other = *(struct mpi_region_summary *const *)right;

    return ORDER(other->totals.wall_ns.total, one->totals.wall_ns.total)
               ?: strcmp(one->name, other->name);
}

GPtrArray *mpi_regions__finish(struct mpi_regions *regions, const struct mpi_calls *overall,
                               uint64_t ranks)
{
    GPtrArray *rows = g_ptr_array_new_with_free_func(free_region);
    GHashTableIter iterator;

    g_hash_table_iter_init(&iterator, regions->sums);
    for (struct region_sums *sums; g_hash_table_iter_next(&iterator, NULL, (void **)&sums);) {
        sums->row->totals.by_call = mpi_calls__finish(&sums->calls);
        settle(sums->row, regions->missed, overall, ranks);
        g_ptr_array_add(rows, sums->row);
    }
    g_ptr_array_sort(rows, compare_regions);
    g_hash_table_unref(regions->sums);
    g_ptr_array_unref(regions->visited);
    g_free(regions);
    return rows;
}
