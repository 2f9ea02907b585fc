#include "profile/mpi_summary.h"

#include "base/order.h"
#include "profile/amount.h"
#include "profile/mpi_notes.h"
#include "profile/mpi_rank.h"
#include "profile/mpi_sums.h"
#include "profile/pack.h"

#include <string.h>

struct region_sums {
    struct mpi_region_summary *row;
    GHashTable *calls; /* name -> struct mpi_call_summary */
    /* Of the rank that is being added: */
    struct mpi_traffic traffic;
    struct mpi_region visit;
    bool visited;
};

struct builder {
    struct mpi_summary *summary;
    const uint8_t *survey;
    GHashTable *calls;   /* name -> struct mpi_call_summary */
    GHashTable *regions; /* index -> struct region_sums */
    GPtrArray *visited;  /* struct region_sums, of the rank that is being added */
    struct gaps *gaps;
    bool incomplete, regions_missed, bytes_missed;
};

static void free_call(gpointer data)
{
    struct mpi_call_summary *call = data;

    g_array_unref(call->sizes);
    g_free(call);
}

static void free_region(gpointer data)
{
    struct mpi_region_summary *region = data;

    g_ptr_array_unref(region->totals.by_call);
    g_free(region);
}

static void free_region_sums(gpointer data)
{
    struct region_sums *sums = data;

    g_hash_table_unref(sums->calls);
    g_free(sums);
}

/* By name, since launches can differ in their MPI library. */
static struct mpi_call_summary *call_row(struct mpi_totals *totals, GHashTable *known,
                                         const struct mpi_rank_call *of_rank)
{
    char *name = of_rank->row->routine->name;
    struct mpi_call_summary *call = g_hash_table_lookup(known, name);

    if (!call) {
        call = g_new0(struct mpi_call_summary, 1);
        call->name = name;
        call->outside_wall = mpi_call__is_outside_wall(name);
        call->sizes = g_array_new(FALSE, TRUE, sizeof(struct mpi_size_summary));
        g_ptr_array_add(totals->by_call, call);
        g_hash_table_insert(known, name, call);
    }
    call->moves_data |= of_rank->moves_data;
    return call;
}

static struct region_sums *visit_region(struct builder *builder, uint32_t region)
{
    struct region_sums *sums = g_hash_table_lookup(builder->regions, GUINT_TO_POINTER(region));

    if (!sums) {
        sums = g_new0(struct region_sums, 1);
        sums->calls = g_hash_table_new(g_str_hash, g_str_equal);
        sums->row = g_new0(struct mpi_region_summary, 1);
        sums->row->name = builder->summary->whole->profile->regions->pdata[region];
        sums->row->totals.by_call = g_ptr_array_new_with_free_func(free_call);
        g_ptr_array_add(builder->summary->regions, sums->row);
        g_hash_table_insert(builder->regions, GUINT_TO_POINTER(region), sums);
    }
    if (!sums->visited) {
        *sums = (struct region_sums){.row = sums->row, .calls = sums->calls, .visited = true};
        g_ptr_array_add(builder->visited, sums);
    }
    return sums;
}

static void add_unsized(struct mpi_call_summary *call, const struct mpi_entry *entry,
                        const struct mpi_traffic *traffic)
{
    /* To the end of the power of two, since tables join the sizes within one. */
    uint64_t most = entry->bucket ? UINT64_MAX >> __builtin_clzll(entry->bucket) : UINT64_MAX;

    mpi_traffic__add(&call->unsized, traffic);
    call->most_unsized = MAX(call->most_unsized, most);
}

static void add_entry(struct builder *builder, const struct mpi_rank_view *view,
                      const struct mpi_entry *entry)
{
    const struct mpi_rank_call *of_rank = mpi_rank_view__call(view, entry->routine);

    if (!of_rank)
        return;

    struct mpi_call_summary *call = call_row(&builder->summary->totals, builder->calls, of_rank);
    struct mpi_traffic traffic = mpi_rank_view__entry(view, entry);

    if (entry->size == MPI_SIZE_KNOWN)
        mpi_sizes__add(call->sizes, mpi_size__start(entry->bucket), &traffic);
    else if (entry->size == MPI_SIZE_UNKNOWN)
        add_unsized(call, entry, &traffic);
    else if (entry->size == MPI_SIZE_OVERFLOW)
        mpi_traffic__add(&call->overflow, &traffic);
    if (entry->region == PROFILE_NONE || call->outside_wall)
        return;

    struct region_sums *sums = visit_region(builder, entry->region);
    mpi_traffic__add(&sums->traffic, &traffic);
    mpi_traffic__add(&call_row(&sums->row->totals, sums->calls, of_rank)->traffic, &traffic);
}

static bool is_unknown(const struct region_sums *sums)
{
    return g_str_equal(sums->row->name, UNKNOWN_REGION);
}

/* Follows the rank's entries. */
static void add_regions(struct builder *builder, const struct mpi_rank_view *view)
{
    const struct process *process = view->totals.process;
    g_autoptr(GArray) listed = process__list_details(process, DETAIL_MPI_REGION);
    const struct mpi_region *regions = (const struct mpi_region *)listed->data;
    unsigned count = listed->len;
    double threads = (double)view->totals.span_ns / (double)MAX(view->totals.wall_ns, 1);

    for (unsigned i = 0; i < count; i++)
        if (regions[i].region != PROFILE_NONE)
            visit_region(builder, regions[i].region)->visit = regions[i];

    bool has_unknown = false;
    for (guint i = 0; i < builder->visited->len; i++)
        has_unknown |= is_unknown(builder->visited->pdata[i]);
    builder->regions_missed |= has_unknown;
    for (guint i = 0; i < builder->visited->len; i++) {
        struct region_sums *sums = builder->visited->pdata[i];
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
    g_ptr_array_set_size(builder->visited, 0);
}

static void add_pairs(struct mpi_summary *summary, const struct mpi_rank_view *view)
{
    int from = view->totals.process->rank;
    g_autoptr(GArray) listed = process__list_details(view->totals.process, DETAIL_MPI_PAIR);
    const struct mpi_pair *pairs = (const struct mpi_pair *)listed->data;
    unsigned count = listed->len;
    bool has_unpaired = false;

    for (unsigned i = 0; i < count; i++)
        has_unpaired |= pairs[i].messages && (from < 0 || pairs[i].to < 0);
    for (unsigned i = 0; i < count; i++) {
        struct mpi_pair_summary pair = {from, pairs[i].to, mpi_rank_view__pair(view, &pairs[i])};

        if (!pairs[i].messages)
            continue;
        mpi_traffic__add(&summary->sent, &pair.traffic);
        if (pair.from < 0 || pair.to < 0) {
            mpi_traffic__add(&summary->unpaired, &pair.traffic);
            continue;
        }
        if (has_unpaired)
            mpi_traffic__weaken(&pair.traffic);
        summary->size = MAX(summary->size, (uint32_t)pair.to + 1);
        g_array_append_val(summary->pairs, pair);
    }
    if (!view->sends_complete)
        mpi_traffic__weaken(&summary->sent);
    summary->pairs_complete &= view->sends_complete && !has_unpaired;
}

static void add_rank(struct builder *builder, const struct process *process, guint launch)
{
    struct mpi_summary *summary = builder->summary;
    struct mpi_rank_view view;
    const struct mpi_rank_summary *rank = &view.totals;

    mpi_rank_view__init(&view, summary->whole, builder->survey, process);
    view.totals.launch = launch;
    g_array_append_vals(summary->ranks, rank, 1);
    summary->size = MAX(summary->size, MAX(process->mpi.size, (uint32_t)process->rank + 1));
    mpi_totals__add(&summary->totals, process, &rank->traffic, mpi_count__of(rank->wall_ns, true),
                    rank->span_ns);
    mpi_spread__add(&summary->numerical_ns, process, (double)rank->numerical.ns,
                    rank->numerical.quality);
    mpi_spread__add(&summary->memory_bytes, process, (double)process->usage.peak_bytes,
                    process->usage.peak_bytes ? QUALITY_EXACT : QUALITY_UNKNOWN);
    mpi_spread__add(&summary->flops, process, rank->flops, rank->flops_quality);
    for (guint i = 0; i < view.calls->len; i++) {
        const struct mpi_rank_call *of_rank = &g_array_index(view.calls, struct mpi_rank_call, i);
        struct mpi_call_summary *call = call_row(&summary->totals, builder->calls, of_rank);

        mpi_traffic__add(&call->traffic, &of_rank->traffic);
        mpi_spread__add(&call->time_ns, process, (double)of_rank->traffic.time.ns,
                        of_rank->traffic.time.quality);
    }
    for (unsigned i = 0; i < view.entry_count; i++)
        add_entry(builder, &view, &view.entries[i]);
    add_regions(builder, &view);
    add_pairs(summary, &view);
    gaps__add_process(builder->gaps, process);
    summary->all_targeted &= view.all_targeted;
    builder->incomplete |= !view.complete;
    builder->bytes_missed |= view.bytes_missed;
    builder->regions_missed |= !view.regions_complete;
    mpi_rank_view__clear(&view);
}

/* A rank with a gap in a routine may have called it, though it has no row to show for that. */
static void weaken_call(struct mpi_call_summary *call, enum coverage coverage)
{
    mpi_count__add(&call->traffic.calls, mpi_count__of(0, false));
    mpi_count__add(&call->traffic.bytes, mpi_count__of(0, !call->moves_data));
    if (coverage == COVERAGE_BLIND)
        figure__add(&call->traffic.time, (struct figure){.quality = QUALITY_LOWER_BOUND});
    else
        figure__add(&call->traffic.time, (struct figure){.quality = QUALITY_ESTIMATE});
    call->time_ns.quality = call->traffic.time.quality;
}

static void weaken_calls(struct builder *builder)
{
    const GPtrArray *routines = builder->summary->whole->profile->routines;

    for (guint i = 0; builder->incomplete && i < routines->len; i++) {
        const struct routine *routine = routines->pdata[i];
        struct mpi_call_summary *call = g_hash_table_lookup(builder->calls, routine->name);
        enum coverage coverage = call ? gaps__of_routine(builder->gaps, i) : COVERAGE_FULL;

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

static void finish_call(struct mpi_summary *summary, struct mpi_call_summary *call)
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

static int compare_calls(gconstpointer left, gconstpointer right)
{
    const struct mpi_call_summary *one = *(struct mpi_call_summary *const *)left;
    const struct mpi_call_summary *other = *(struct mpi_call_summary *const *)right;

    return ORDER(other->traffic.time.ns, one->traffic.time.ns) ?: strcmp(one->name, other->name);
}

static int compare_regions(gconstpointer left, gconstpointer right)
{
    const struct mpi_region_summary *one = *(struct mpi_region_summary *const *)left;
    const struct mpi_region_summary *other = *(struct mpi_region_summary *const *)right;

    return ORDER(other->totals.wall_ns.total, one->totals.wall_ns.total)
               ?: strcmp(one->name, other->name);
}

static void finish_region(struct builder *builder, struct mpi_region_summary *region)
{
    uint64_t ranks = region->totals.wall_ns.ranks;

    region->ranks = mpi_count__of(ranks, !builder->regions_missed ||
                                             ranks == builder->summary->totals.wall_ns.ranks);
    if (builder->regions_missed) {
        mpi_count__add(&region->entries, mpi_count__of(0, false));
        mpi_traffic__weaken(&region->totals.traffic);
    }
    for (guint i = 0; i < region->totals.by_call->len; i++) {
        struct mpi_call_summary *call = region->totals.by_call->pdata[i];
        const struct mpi_call_summary *overall = g_hash_table_lookup(builder->calls, call->name);

        if (builder->regions_missed || overall->overflow.calls.value ||
            overall->traffic.calls.quality != QUALITY_EXACT)
            mpi_traffic__weaken(&call->traffic);
        if (!call->moves_data)
            call->traffic.bytes = mpi_count__of(0, true);
    }
    g_ptr_array_sort(region->totals.by_call, compare_calls);
}

static void finish(struct builder *builder)
{
    struct mpi_summary *summary = builder->summary;
    uint64_t doubtful = builder->bytes_missed ? UINT64_MAX : 0;

    weaken_calls(builder);
    for (guint i = 0; i < summary->totals.by_call->len; i++) {
        finish_call(summary, summary->totals.by_call->pdata[i]);
        doubtful = MAX(doubtful, doubtful_sizes(summary->totals.by_call->pdata[i]));
    }
    weaken_sizes(summary->sizes, doubtful);
    g_ptr_array_sort(summary->totals.by_call, compare_calls);
    for (guint i = 0; i < summary->regions->len; i++)
        finish_region(builder, summary->regions->pdata[i]);
    g_ptr_array_sort(summary->regions, compare_regions);
    mpi_pairs__settle(summary->pairs);
    summary->notes = mpi_notes__compose(summary, builder->gaps);
}

/* Takes over a reference to `launches`. */
static struct mpi_summary *summarize(const struct summary *whole, GPtrArray *launches, int only)
{
    struct mpi_summary *summary = g_new(struct mpi_summary, 1);
    g_autofree uint8_t *survey = mpi_rank_view__survey(whole->profile);
    g_autoptr(GHashTable) calls = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) regions = g_hash_table_new_full(NULL, NULL, NULL, free_region_sums);
    g_autoptr(GPtrArray) visited = g_ptr_array_new();
    struct builder builder = {summary, survey,  calls,
                              regions, visited, .gaps = gaps__new(whole->profile)};

    *summary = (struct mpi_summary){
        .whole = whole,
        .launches = launches,
        .launch = only,
        .ranks = g_array_new(FALSE, TRUE, sizeof(struct mpi_rank_summary)),
        .totals.by_call = g_ptr_array_new_with_free_func(free_call),
        .sizes = g_array_new(FALSE, TRUE, sizeof(struct mpi_size_summary)),
        .regions = g_ptr_array_new_with_free_func(free_region),
        .pairs = g_array_new(FALSE, TRUE, sizeof(struct mpi_pair_summary)),
        .all_targeted = true,
        .pairs_complete = true,
        .warnings = only < 0 ? mpi_launches__warnings(launches, whole->profile) : g_ptr_array_new(),
    };
    for (guint i = MAX(only, 0); i < (only < 0 ? launches->len : (guint)only + 1); i++) {
        const GPtrArray *ranks = ((const struct mpi_launch *)launches->pdata[i])->ranks;

        for (guint j = 0; j < ranks->len; j++)
            add_rank(&builder, ranks->pdata[j], i);
    }
    finish(&builder);
    gaps__free(builder.gaps);
    return summary;
}

struct mpi_summary *mpi_summary__new(const struct summary *whole)
{
    g_autoptr(GPtrArray) launches = mpi_launches__find(whole->profile);

    return launches->len ? summarize(whole, g_ptr_array_ref(launches), -1) : NULL;
}

struct mpi_summary *mpi_summary__of_launch(const struct summary *whole, GPtrArray *launches,
                                           guint launch)
{
    return summarize(whole, g_ptr_array_ref(launches), (int)launch);
}

void mpi_summary__free(struct mpi_summary *summary)
{
    if (!summary)
        return;
    g_ptr_array_unref(summary->launches);
    g_array_unref(summary->ranks);
    g_ptr_array_unref(summary->totals.by_call);
    g_array_unref(summary->sizes);
    g_ptr_array_unref(summary->regions);
    g_array_unref(summary->pairs);
    g_ptr_array_unref(summary->warnings);
    g_ptr_array_unref(summary->notes);
    g_free(summary);
}
