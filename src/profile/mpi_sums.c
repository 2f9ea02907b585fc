#include "profile/mpi_sums.h"

#include "base/order.h"
#include "profile/amount.h"

#define BUCKET_BITS 3

struct mpi_count mpi_count__of(uint64_t value, bool exact)
{
    return (struct mpi_count){
        value, quality__of_sum(QUALITY_EXACT, exact ? QUALITY_EXACT : QUALITY_UNKNOWN, value)};
}

void mpi_count__add(struct mpi_count *sum, struct mpi_count part)
{
    amount__add(&sum->value, part.value);
    sum->quality = quality__of_sum(sum->quality, part.quality, sum->value);
}

void mpi_traffic__add(struct mpi_traffic *sum, const struct mpi_traffic *part)
{
    mpi_count__add(&sum->calls, part->calls);
    mpi_count__add(&sum->bytes, part->bytes);
    figure__add(&sum->time, part->time);
}

void mpi_count__weaken(struct mpi_count *count)
{
    mpi_count__add(count, mpi_count__of(0, false));
}

void mpi_traffic__weaken(struct mpi_traffic *traffic)
{
    mpi_count__weaken(&traffic->calls);
    mpi_count__weaken(&traffic->bytes);
    figure__add(&traffic->time, (struct figure){.quality = QUALITY_UNKNOWN});
}

void mpi_spread__add(struct mpi_spread *spread, const struct process *process, double value,
                     enum quality quality)
{
    if (!spread->ranks)
        spread->min_rank = spread->max_rank = -1;
    spread->total += value;
    spread->ranks += MAX(process->count, 1);
    spread->mean = spread->total / (double)spread->ranks;
    spread->quality = quality__of_sum(spread->quality, quality, spread->total > 0);
    if (process->count > 1)
        return;
    if (!spread->singles || value < spread->min) {
        spread->min = value;
        spread->min_rank = process->rank;
    }
    if (!spread->singles || value > spread->max) {
        spread->max = value;
        spread->max_rank = process->rank;
    }
    spread->singles++;
}

/* Of a whole that is itself in doubt, no share is known. */
static struct figure as_part(struct figure time, enum quality of_whole)
{
    if (of_whole != QUALITY_EXACT)
        time.quality = QUALITY_UNKNOWN;
    return time;
}

struct figure mpi_totals__share(const struct mpi_totals *totals)
{
    return as_part(totals->traffic.time, totals->wall_ns.quality);
}

void mpi_totals__add(struct mpi_totals *totals, const struct process *process,
                     const struct mpi_traffic *traffic, struct mpi_count wall_ns, uint64_t span_ns)
{
    double share = figure__share(as_part(traffic->time, wall_ns.quality), span_ns);
    bool has_share = share >= 0;

    mpi_traffic__add(&totals->traffic, traffic);
    amount__add(&totals->span_ns, span_ns);
    mpi_spread__add(&totals->wall_ns, process, (double)wall_ns.value, wall_ns.quality);
    mpi_spread__add(&totals->time_ns, process, (double)traffic->time.ns, traffic->time.quality);
    mpi_spread__add(&totals->share, process, has_share ? share * MAX(process->count, 1) : 0,
                    has_share ? traffic->time.quality : QUALITY_UNKNOWN);
    mpi_spread__add(&totals->calls, process, (double)traffic->calls.value, traffic->calls.quality);
    mpi_spread__add(&totals->bytes, process, (double)traffic->bytes.value, traffic->bytes.quality);
}

void mpi_sizes__add(GArray *sizes, uint64_t bytes, const struct mpi_traffic *traffic)
{
    guint place = order__first_from(sizes, bytes);

    if (place == sizes->len || g_array_index(sizes, struct mpi_size_summary, place).bytes != bytes)
        g_array_insert_vals(sizes, place, &(struct mpi_size_summary){.bytes = bytes}, 1);
    mpi_traffic__add(&g_array_index(sizes, struct mpi_size_summary, place).traffic, traffic);
}

/* The bits of a size below its top `kept` ones. */
static uint64_t low_bits(uint64_t bytes, int kept)
{
    int length = bytes ? 64 - __builtin_clzll(bytes) : 0;

    return length > kept ? (1ULL << (length - kept)) - 1 : 0;
}

uint64_t mpi_size__end(uint64_t bytes)
{
    return bytes | low_bits(bytes, BUCKET_BITS);
}

uint64_t mpi_size__start(uint64_t bytes)
{
    return bytes & ~low_bits(bytes, BUCKET_BITS);
}

GArray *mpi_sizes__by_octave(const GArray *sizes)
{
    GArray *octaves = g_array_new(FALSE, TRUE, sizeof(struct mpi_size_summary));

    for (guint i = 0; i < sizes->len; i++) {
        const struct mpi_size_summary *size = &g_array_index(sizes, struct mpi_size_summary, i);

        mpi_sizes__add(octaves, size->bytes & ~low_bits(size->bytes, 1), &size->traffic);
    }
    return octaves;
}

static int compare_pairs(gconstpointer left, gconstpointer right)
{
    const struct mpi_pair_summary *one = left, *other = right;

    return one->from - other->from ?: one->to - other->to;
}

void mpi_pairs__settle(GArray *pairs)
{
    struct mpi_pair_summary *all = (struct mpi_pair_summary *)pairs->data;
    guint kept = 0;

    g_array_sort(pairs, compare_pairs);
    for (guint i = 0; i < pairs->len; i++) {
        if (kept && !compare_pairs(&all[kept - 1], &all[i]))
            mpi_traffic__add(&all[kept - 1].traffic, &all[i].traffic);
        else
            all[kept++] = all[i];
    }
    g_array_set_size(pairs, kept);
}
