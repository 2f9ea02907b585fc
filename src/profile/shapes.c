#include "profile/shapes.h"

#include "profile/amount.h"
#include "profile/process.h"

#include <inttypes.h>

/* Each thread decides for itself what it keeps apart, so another may have put calls of this very
 * shape into a bucket. `recorded` has the shapes as they were before any went into buckets here. */
static bool may_be_split(const struct shape *shape, const struct routine_summary *row,
                         struct process *recorded, bool overflowed)
{
    struct shape bucket = shape__bucket(shape);

    if (row->threads == 1 || shape->kind > SHAPE_BUCKETED)
        return false;
    return overflowed ||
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
    g_autofree bool *overflowed = g_new0(bool, whole->profile->routines->len + 1);

    for (unsigned i = 0; i < count; i++)
        overflowed[shapes[i].routine] |= shapes[i].kind == SHAPE_OTHER;
    process__add_details(shown, recorded);
    process__bucket_shapes(shown);
    shapes = process__details(shown, DETAIL_SHAPE, &count);
    for (const struct shape *shape = shapes; count--; shape++) {
        const struct routine_summary *row = rows[shape->routine];

        if (!row || (!shape->calls && !shape->total_ns))
            continue;

        bool split = may_be_split(shape, row, recorded, overflowed[shape->routine]);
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
