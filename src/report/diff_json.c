/* Two profiles side by side, for scripts. */
#include "report/formats.h"
#include "report/json_parts.h"
#include "report/labels.h"

static const char *const keys[SIDES_COMPARED] = {"a", "b"};

static void write_profile(struct stream *stream, const char *key, const struct summary *summary)
{
    g_autofree char *subject = labels__of_subjects(summary->profile);
    g_autofree char *targets = labels__of_targets(summary->profile);

    stream__open(stream, key, '{');
    stream__text(stream, "subject", subject);
    stream__text(stream, "targets", targets);
    stream__seconds(stream, "wall_s", summary->wall_ns);
    stream__count(stream, "processes", summary->processes);
    stream__count(stream, "threads", summary->threads);
    stream__flag(stream, "complete", gaps__worst(summary->gaps) == COVERAGE_FULL);
    stream__figure(stream, "inside", summary->inside);
    stream__work(stream, work__of_profile(summary));
    stream__close(stream, '}');
}

static void write_ratio(struct stream *stream, struct ratio ratio)
{
    stream__measure(stream, "ratio", ratio.measure);
    stream__real_if(stream, "ratio_error", ratio.error, ratio.measure.quality <= QUALITY_ESTIMATE);
    stream__text(stream, "verdict", verdict__name(ratio.verdict));
}

static void write_side(struct stream *stream, const char *key, const struct profile *profile,
                       const struct compared_side *side)
{
    if (!side->rows->len) {
        stream__null(stream, key);
        return;
    }
    stream__open(stream, key, '{');
    stream__count(stream, "calls", side->sum.tally.calls);
    stream__flag(stream, "complete", side->sum.complete);
    stream__figure(stream, "total", side->sum.total);
    stream__work(stream, work__of_routine(&side->sum));
    stream__open(stream, "routines", '[');
    for (unsigned i = 0; i < side->rows->len; i++) {
        stream__open(stream, NULL, '{');
        json_parts__name(stream, profile,
                         ((struct routine_summary *)side->rows->pdata[i])->routine);
        stream__close(stream, '}');
    }
    stream__close(stream, ']');
    stream__close(stream, '}');
}

void diff_json__write(const struct comparison *comparison, const struct report_options *options,
                      FILE *out)
{
    struct stream stream = {.out = out};

    (void)options;
    stream__open(&stream, NULL, '{');
    for (int side = 0; side < SIDES_COMPARED; side++)
        write_profile(&stream, keys[side], comparison->sides[side]);
    write_ratio(&stream, ratio__of(comparison->sides[0]->inside, comparison->sides[1]->inside));
    stream__open(&stream, "routines", '[');
    for (unsigned i = 0; i < comparison->routines->len; i++) {
        const struct compared_routine *routine = comparison->routines->pdata[i];

        stream__open(&stream, NULL, '{');
        stream__text(&stream, "name", routine->name);
        write_ratio(&stream, routine->ratio);
        for (int side = 0; side < SIDES_COMPARED; side++)
            write_side(&stream, keys[side], comparison->sides[side]->profile,
                       &routine->sides[side]);
        stream__close(&stream, '}');
    }
    stream__close(&stream, ']');
    stream__close(&stream, '}');
}
