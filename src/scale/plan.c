#include "scale/plan.h"

#include "scale/pattern.h"

#define ROUNDS 3 /* runs of each size, thread count and level */

static void add(GArray *plan, struct step step)
{
    g_array_append_val(plan, step);
}

/* Rounds go over all points, so that a machine that drifts affects them alike. */
static void plan_timed_runs(GArray *plan, const struct study *study)
{
    const struct design *design = study->design;
    unsigned usual = study->threads;

    add(plan, (struct step){ACTION_WARM_UP, usual, .size = design__point(design->sizes, 0)});
    for (unsigned round = 0; round < design->count; round++) {
        for (guint i = 0; i < (round < ROUNDS ? design->sizes->len : 1); i++)
            add(plan,
                (struct step){ACTION_TIME_SIZE, usual, .size = design__point(design->sizes, i)});
        for (guint i = 0; round < ROUNDS && i < design->threads->len; i++)
            if (design__point(design->threads, i) != usual)
                add(plan, (struct step){.action = ACTION_TIME_THREADS,
                                        .threads = design__point(design->threads, i)});
    }
}

static void plan_profiles(GArray *plan, struct study *study, const char *why_no_probes)
{
    const GArray *counts = study->design->threads;

    add(plan, (struct step){.action = ACTION_INSPECT, .threads = study->threads});
    if (why_no_probes) {
        study__omit(study, SECTION_PARTS, "%s", why_no_probes);
        return;
    }
    for (guint i = 0; i < counts->len && design__point(counts, i) <= study->cores; i++)
        add(plan, (struct step){.action = ACTION_PROFILE, .threads = design__point(counts, i)});
}

static void plan_builds(GArray *plan, struct study *study)
{
    const char *build = study->design->build;

    if (!build || !pattern__uses(build, pattern_of_build, PATTERN_FLAGS)) {
        const char *reason = build ? "the build command has no {0} for the flags"
                                   : "there is no build command; a hotspot.cfg can give one";

        study__omit(study, SECTION_LEVELS, "%s", reason);
        study__omit(study, SECTION_LOOPS, "%s", reason);
        return;
    }
    study->flags = design__flags(study->design, NULL);
    for (unsigned level = 0; level < LEVELS; level++) {
        add(plan, (struct step){.action = ACTION_BUILD_LEVEL, .level = level});
        for (unsigned round = 0; round < MIN(ROUNDS, study->design->count); round++)
            add(plan, (struct step){ACTION_TIME_LEVEL, study->threads, level, 0});
    }
    add(plan, (struct step){.action = ACTION_LIST_LOOPS});
    add(plan, (struct step){.action = ACTION_RESTORE});
}

GArray *plan__new(struct study *study, const char *why_no_probes)
{
    GArray *plan = g_array_new(FALSE, FALSE, sizeof(struct step));
    enum baseline baseline = study->design->baseline;

    if (study->design->build)
        add(plan, (struct step){.action = ACTION_BUILD});
    plan_timed_runs(plan, study);
    plan_profiles(plan, study, why_no_probes);
    plan_builds(plan, study);
    if (baseline == BASELINE_NONE)
        study__omit(study, SECTION_SPEED, "the baseline is set to none");
    else
        add(plan, (struct step){.action = ACTION_MEASURE});
    if (baseline == BASELINE_FULL)
        add(plan, (struct step){.action = ACTION_HPCC});
    return plan;
}
