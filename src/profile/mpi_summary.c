#include "profile/mpi_summary.h"

#include "profile/mpi_notes.h"
#include "profile/mpi_regions.h"
#include "profile/mpi_sums.h"
#include "profile/pack.h"

struct builder {
    struct mpi_summary *summary;
    const uint8_t *survey;
    struct mpi_calls calls;
    struct mpi_regions *regions;
    struct gaps *gaps;
    bool incomplete, bytes_missed;
};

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
    mpi_calls__add_rank(&builder->calls, &view);
    mpi_regions__add_rank(builder->regions, &view);
    add_pairs(summary, &view);
    gaps__add_process(builder->gaps, process);
    summary->all_targeted &= view.all_targeted;
    builder->incomplete |= !view.complete;
    builder->bytes_missed |= view.bytes_missed;
    mpi_rank_view__clear(&view);
}

static void finish(struct builder *builder)
{
    struct mpi_summary *summary = builder->summary;

    if (builder->incomplete)
        mpi_calls__allow_for(&builder->calls, summary->whole->profile, builder->gaps);
    mpi_calls__settle(&builder->calls, summary, builder->bytes_missed);
    summary->regions =
        mpi_regions__finish(builder->regions, &builder->calls, summary->totals.wall_ns.ranks);
    summary->totals.by_call = mpi_calls__finish(&builder->calls);
    mpi_pairs__settle(summary->pairs);
    summary->notes = mpi_notes__compose(summary, builder->gaps);
}

/* Of launch number `only`, or with -1 of all. */
static struct mpi_summary *summarize(const struct summary *whole, GPtrArray *launches, int only)
{
    struct mpi_summary *summary = g_new(struct mpi_summary, 1);
    g_autofree uint8_t *survey = mpi_rank_view__survey(whole->profile);
    struct builder builder = {summary, survey, mpi_calls__start(),
                              mpi_regions__start(whole->profile),
                              .gaps = gaps__new(whole->profile)};

    *summary = (struct mpi_summary){
        .whole = whole,
        .launches = g_ptr_array_ref(launches),
        .ranks = g_array_new(FALSE, TRUE, sizeof(struct mpi_rank_summary)),
        .sizes = g_array_new(FALSE, TRUE, sizeof(struct mpi_size_summary)),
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

    return launches->len ? summarize(whole, launches, -1) : NULL;
}

struct mpi_summary *mpi_summary__of_launch(const struct summary *whole, GPtrArray *launches,
                                           guint launch)
{
    return summarize(whole, launches, (int)launch);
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
