#include "profile/shapes.h"

#include "profile/amount.h"
#include "profile/process.h"

#include <inttypes.h>

/* What the shapes of one routine come to. */
struct variety {
    uint64_t exact, total_ns;
    bool bucketed, overflowed;
};

/* Routine -> struct variety. The caller owns the result. */
static GHashTable *survey(const struct shape *shapes, unsigned count)
{
    GHashTable *varieties = g_hash_table_new_full(NULL, NULL, NULL, g_free);

    for (const struct shape *shape = shapes; count--; shape++) {
        struct variety *variety = g_hash_table_lookup(varieties, GUINT_TO_POINTER(shape->routine));

        if (!variety) {
            variety = g_new0(struct variety, 1);
            g_hash_table_insert(varieties, GUINT_TO_POINTER(shape->routine), variety);
        }
        amount__add(&variety->total_ns, shape->total_ns);
        variety->exact += shape->kind == SHAPE_EXACT;
        variety->bucketed |= shape->kind == SHAPE_BUCKETED;
        variety->overflowed |= shape->kind == SHAPE_OTHER;
    }
    return varieties;
}

static struct shape bucket_of(const struct shape *shape)
{
    struct shape bucket = *shape;

    bucket.kind = SHAPE_BUCKETED;
    for (int i = 0; i < SHAPE_SIZES; i++)
        bucket.sizes[i] = shape->sizes[i] ? 1ULL << (g_bit_storage(shape->sizes[i]) - 1) : 0;
    return bucket;
}

uint64_t shape__bucket_end(uint64_t size)
{
    return amount__sum(size, amount__less(size, 1));
}

static bool is_minor(const struct shape *shape, const struct variety *variety)
{
    return shape->kind == SHAPE_EXACT && (variety->exact > FEW_SHAPES || variety->bucketed) &&
           shape->total_ns <= variety->total_ns / MAJOR_SHAPE;
}

static void add_coarsened(struct process *to, const struct shape *shapes, unsigned count)
{
    g_autoptr(GHashTable) varieties = survey(shapes, count);

    for (unsigned i = 0; i < count; i++) {
        struct shape shape = shapes[i];

        if (is_minor(&shape, g_hash_table_lookup(varieties, GUINT_TO_POINTER(shape.routine))))
            shape = bucket_of(&shape);
        process__add_detail(to, DETAIL_SHAPE, &shape);
    }
}

void process__coarsen_shapes(struct process *process)
{
    unsigned count;
    g_autofree struct shape *shapes = process__take_details(process, DETAIL_SHAPE, &count);

    add_coarsened(process, shapes, count);
}

/* Each thread decides for itself what it keeps apart, so another may have put calls of this very
 * shape into a bucket. `recorded` has the shapes as they were before any coarsening here. */
static bool may_be_split(const struct shape *shape, const struct routine_summary *row,
                         struct process *recorded, const struct variety *variety)
{
    struct shape bucket = bucket_of(shape);

    if (row->threads == 1 || shape->kind > SHAPE_BUCKETED)
        return false;
    return variety->overflowed ||
           (shape->kind == SHAPE_EXACT && process__has_detail(recorded, DETAIL_SHAPE, &bucket));
}

static struct shape_summary summarize(const struct shape *shape, const struct routine_summary *row,
                                      bool complete)
{
    struct shape_summary summary = {.shape = *shape, .row = row, .complete = complete};
    struct tally part = {
        .calls = shape->calls,
        .timed_calls = shape->timed_calls,
        .total_ns = shape->total_ns,
        .missed_calls = amount__less(shape->calls, shape->timed_calls),
    };

    /* A sample cannot tell the sizes of the call that it falls in. */
    summary.time = summary__part_of(
        row, &part, (struct conditions){complete ? COVERAGE_FULL : COVERAGE_BLIND, 0});
    summary.work.gflops = work__rate(shape->timed_flops, summary.time, false);
    summary.work.flops =
        (struct measure){shape->flops, complete ? QUALITY_EXACT : QUALITY_LOWER_BOUND};
    if (shape->flops > 0 && shape->timed_calls < shape->calls && complete)
        summary.work.flops.quality =
            shape->flops > shape->timed_flops ? QUALITY_ESTIMATE : QUALITY_LOWER_BOUND;
    if (shape->flops <= 0 && shape->kind != SHAPE_QUERY &&
        (shape->kind == SHAPE_UNKNOWN || work__of_routine(row).flops.quality != QUALITY_EXACT))
        summary.work.flops.quality = QUALITY_UNKNOWN;
    return summary;
}

static int longest_first(gconstpointer left, gconstpointer right)
{
    const struct shape *one = &((const struct shape_summary *)left)->shape;
    const struct shape *other = &((const struct shape_summary *)right)->shape;

    return amount__larger_first(one->total_ns, other->total_ns)
               ?: amount__larger_first(one->calls, other->calls);
}

GArray *shapes__of_profile(const struct summary *whole)
{
    GArray *summaries = g_array_new(FALSE, FALSE, sizeof(struct shape_summary));
    struct process *recorded = profile__sum_details(whole->profile, DETAIL_SHAPE);
    struct process *shown = process__new(0);
    g_autofree const struct routine_summary **rows = summary__rows_by_routine(whole);
    unsigned count;
    const struct shape *shapes = process__details(recorded, DETAIL_SHAPE, &count);
    g_autoptr(GHashTable) varieties = survey(shapes, count);

    add_coarsened(shown, shapes, count);
    shapes = process__details(shown, DETAIL_SHAPE, &count);
    for (const struct shape *shape = shapes; count--; shape++) {
        const struct routine_summary *row = rows[shape->routine];

        if (!row || (!shape->calls && !shape->total_ns))
            continue;

        bool split = may_be_split(shape, row, recorded,
                                  g_hash_table_lookup(varieties, GUINT_TO_POINTER(shape->routine)));
        struct shape_summary summary = summarize(shape, row, row->complete && !split);
        g_array_append_val(summaries, summary);
    }
    g_array_sort(summaries, longest_first);
    process__free(recorded);
    process__free(shown);
    return summaries;
}

char *shape__describe(const struct shape *shape)
{
    static const char *const phrases[] = {
        [SHAPE_QUERY] = "workspace query",
        [SHAPE_UNKNOWN] = "unknown sizes",
        [SHAPE_OTHER] = "other sizes",
    };

    if (shape->kind > SHAPE_BUCKETED)
        return g_strdup(phrases[shape->kind]);

    g_auto(GStrv) names = g_strsplit(shape->names, " ", SHAPE_SIZES);
    GString *text = g_string_new(NULL);
    for (int i = 0; names[i]; i++) {
        g_string_append_printf(text, "%s=%" PRIu64, names[i], shape->sizes[i]);
        if (shape->kind == SHAPE_BUCKETED && shape->sizes[i] > 1)
            g_string_append_printf(text, "-%" PRIu64, shape__bucket_end(shape->sizes[i]));
        g_string_append_c(text, ' ');
    }
    g_string_append(text, shape->options);
    return g_strchomp(g_string_free(text, FALSE));
}
