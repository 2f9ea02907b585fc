#include "scale/conduct.h"

#include "base/clock.h"
#include "base/plural.h"
#include "scale/forecast.h"
#include "scale/imprint.h"
#include "scale/plan.h"
#include "scale/steps.h"
#include "scale/subject.h"

#include <inttypes.h>
#include <math.h>

#define TRIES 2           /* of a run that has never succeeded */
#define LEVEL_LEAST_S 0.2 /* shorter runs mostly compare the start of a process */

struct state {
    const struct conduct *conduct;
    struct study *study;
    GArray *plan; /* struct step */
    struct forecast forecast;
    GHashTable *failed;   /* "THREADS SIZE" -> how often */
    uint64_t hopeless;    /* the least size that has timed out; 0 if none */
    bool has_chosen_size; /* study->size */
    bool is_built;        /* by the latest build, which a timed-out level also ends */
    bool is_altered;      /* its flags are not the study's */
    bool ignores_flags;   /* the build command does */
    struct imprint latest, unoptimized;
    double build_s;
};

/* The first of that resource; NAN if no such run has succeeded. */
static double measured(const struct study *study, unsigned threads, uint64_t size,
                       enum resource resource)
{
    g_autoptr(GArray) values = study__values(study, threads, size, resource);

    return values->len ? g_array_index(values, double, 0) : NAN;
}

/* Once the first round of sizes has shown which of them work. */
static void choose_sizes(struct state *state)
{
    struct study *study = state->study;
    const GArray *sizes = study->design->sizes;
    bool is_long_enough = false;

    state->has_chosen_size = true;
    study->size = study->level_size = design__point(sizes, 0);
    for (guint i = 0; i < sizes->len; i++) {
        double seconds = measured(study, study->threads, design__point(sizes, i), RESOURCE_WALL);

        if (isnan(seconds))
            continue;
        study->size = design__point(sizes, i);
        study->level_size = is_long_enough ? study->level_size : study->size;
        is_long_enough |= seconds >= LEVEL_LEAST_S;
    }
}

static uint64_t size_of(const struct state *state, const struct step *step)
{
    const struct study *study = state->study;

    if (step->action == ACTION_TIME_LEVEL)
        return study->level_size ?: design__point(study->design->sizes, 0);
    return step->size ?: study->size;
}

static bool has_worked(const struct state *state, const struct step *step)
{
    return !isnan(measured(state->study, step->threads, size_of(state, step), RESOURCE_WALL));
}

static bool is_worth_taking(const struct state *state, const struct step *step)
{
    struct label key = label__of("%u %" PRIu64, step->threads, size_of(state, step));
    unsigned failures = GPOINTER_TO_UINT(g_hash_table_lookup(state->failed, key.text));

    switch (step->action) {
    case ACTION_BUILD:
        return true;
    case ACTION_WARM_UP:
    case ACTION_TIME_SIZE:
    case ACTION_TIME_THREADS:
        return state->is_built && !(state->hopeless && step->size > state->hopeless) &&
               (failures < TRIES || has_worked(state, step));
    case ACTION_INSPECT:
    case ACTION_PROFILE:
        return has_worked(state, step);
    case ACTION_TIME_LEVEL:
        return state->is_built && state->study->trials->len;
    case ACTION_BUILD_LEVEL:
    case ACTION_LIST_LOOPS:
    case ACTION_RESTORE:
        return !state->ignores_flags && state->study->trials->len;
    default:
        return state->study->trials->len;
    }
}

static double expected_seconds(const struct state *state, const struct step *step)
{
    static const double level_slowdowns[LEVELS] = {4, 1.5, 1, 1};
    static const double extra_s[] = {[ACTION_PROFILE] = 1, [ACTION_MEASURE] = 1, [ACTION_HPCC] = 8};

    if (!step->threads)
        return extra_s[step->action] ?: state->build_s;
    return forecast__seconds(&state->forecast, step->threads, size_of(state, step)) *
               (step->action == ACTION_TIME_LEVEL ? level_slowdowns[step->level] : 1) +
           extra_s[step->action];
}

static void announce(const struct state *state, guint index)
{
    static const char *const doings[] = {"Building",
                                         "Warming up",
                                         "Timing",
                                         "Timing",
                                         "Sampling",
                                         "Profiling",
                                         "Building",
                                         "Timing",
                                         "Listing loops",
                                         "Building as before",
                                         "Measuring the machine",
                                         "Running HPCC"};
    const struct step *step = &g_array_index(state->plan, struct step, index);
    struct progress *progress = state->conduct->progress;
    g_autoptr(GString) what = g_string_new(doings[step->action]);

    if (step->action == ACTION_BUILD_LEVEL || step->action == ACTION_TIME_LEVEL)
        g_string_append_printf(what, " at %s", level_names[step->level]);
    if (step->threads)
        g_string_append_printf(what, " with %u thread%s", step->threads,
                               plural(step->threads, "s"));
    if (step->threads && size_of(state, step))
        g_string_append_printf(what, ", size %" PRIu64, size_of(state, step));
    *progress =
        (struct progress){progress->redraws, index + 1, state->plan->len,
                          label__of("%s", what->str), .step_s = expected_seconds(state, step)};
    for (guint i = index + 1; i < state->plan->len; i++)
        progress->later_s += expected_seconds(state, &g_array_index(state->plan, struct step, i));
    progress__begin(progress);
}

static void examine_program(struct state *state)
{
    g_autofree char *path =
        subject__file(state->study->design, invoker__environment(state->conduct->invoker));
    g_autofree char *compiler = NULL;

    state->latest = path ? imprint__of(path, &compiler) : (struct imprint){0};
    if (!state->study->compiler)
        state->study->compiler = g_steal_pointer(&compiler);
}

static void disown_flags(struct state *state)
{
    static const char reason[] = "the build ignores the flags, as it gives the same code at "
                                 "different levels; try build = make CFLAGS='{0}'";
    struct study *study = state->study;

    study__omit(study, SECTION_LEVELS, "%s", reason);
    study__omit(study, SECTION_LOOPS, "%s", reason);
    g_clear_pointer(&study->flags, g_free);
    for (int i = 0; i < LEVELS; i++)
        g_array_set_size(study->levels[i], 0);
    state->ignores_flags = true;
    state->is_built = state->is_altered = false;
}

/* Higher levels may well agree with each other, so each is compared with -O0. */
static void check_build(struct state *state, const struct step *step)
{
    struct imprint before = state->latest;

    examine_program(state);

    bool is_untouched = imprint__is_untouched(&before, &state->latest);
    if (step->action == ACTION_BUILD && is_untouched) {
        study__warn(state->study, "The build left the program as it was, so its flags are not "
                                  "known. Add a clean command that removes it.");
        g_clear_pointer(&state->study->flags, g_free);
    }
    if (step->action != ACTION_BUILD_LEVEL)
        return;
    if (is_untouched) {
        study__omit(state->study, SECTION_LEVELS,
                    "the build leaves the program as it is; add a clean command that removes it");
        state->is_built = false;
    } else if (!step->level) {
        state->unoptimized = state->latest;
    } else if (imprint__has_same_code(&state->unoptimized, &state->latest)) {
        disown_flags(state);
    }
}

static void build(struct state *state, const struct step *step)
{
    const char *level = step->action == ACTION_BUILD_LEVEL ? level_names[step->level] : NULL;
    g_autofree char *flags = design__flags(state->study->design, level);
    struct outcome outcome = step__build(state->conduct, "A build", flags);

    g_free(outcome.output);
    state->build_s = outcome.wall_s;
    state->is_built = outcome.end == RUN_SUCCEEDED;
    state->is_altered = level || (state->is_altered && !state->is_built);
    if (state->is_built)
        check_build(state, step);
}

static void time_run(struct state *state, const struct step *step)
{
    struct study *study = state->study;
    struct trial trial = {.threads = step->threads, .size = size_of(state, step)};
    enum run_end end = step__time(state->conduct, "A run", &trial);

    if (end == RUN_SUCCEEDED) {
        forecast__learn(&state->forecast, &trial, study->threads);
        if (step->action != ACTION_WARM_UP)
            g_array_append_val(study->trials, trial);
        return;
    }

    char *key = g_strdup_printf("%u %" PRIu64, trial.threads, trial.size);
    unsigned failures = GPOINTER_TO_UINT(g_hash_table_lookup(state->failed, key));

    g_hash_table_insert(state->failed, key,
                        GUINT_TO_POINTER(failures + (end == RUN_TIMED_OUT ? TRIES : 1)));
    if (end != RUN_TIMED_OUT || !step->size || has_worked(state, step))
        return;
    state->hopeless = step->size;
    if (step->size < design__point(study->design->sizes, study->design->sizes->len - 1))
        study__warn(study, "Sizes above %" PRIu64 " were given up, since that one timed out.",
                    step->size);
}

static void time_level(struct state *state, const struct step *step)
{
    struct trial trial = {.threads = step->threads, .size = size_of(state, step)};
    struct label what = label__of("A run at %s", level_names[step->level]);

    state->is_built = step__time(state->conduct, what.text, &trial) == RUN_SUCCEEDED;
    if (state->is_built)
        g_array_append_val(state->study->levels[step->level], trial.used[RESOURCE_WALL]);
}

static void take(struct state *state, const struct step *step)
{
    struct study *study = state->study;

    switch (step->action) {
    case ACTION_BUILD:
    case ACTION_RESTORE:
    case ACTION_BUILD_LEVEL:
        build(state, step);
        break;
    case ACTION_WARM_UP:
    case ACTION_TIME_SIZE:
    case ACTION_TIME_THREADS:
        time_run(state, step);
        break;
    case ACTION_INSPECT:
        step__inspect(state->conduct, measured(study, step->threads, study->size, RESOURCE_USER));
        break;
    case ACTION_PROFILE:
        step__profile(state->conduct, step->threads);
        break;
    case ACTION_TIME_LEVEL:
        time_level(state, step);
        break;
    case ACTION_LIST_LOOPS:
        step__list_loops(state->conduct);
        break;
    case ACTION_MEASURE:
        study->speed = speed__measure(study->machine);
        break;
    case ACTION_HPCC:
        step__run_hpcc(state->conduct);
        break;
    }
}

void conduct__study(const struct conduct *conduct)
{
    struct study *study = conduct->study;
    uint64_t start_ns = clock__now();
    struct state state = {
        .conduct = conduct,
        .study = study,
        .plan = plan__new(study, conduct->why_no_probes),
        .failed = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
        .is_built = !study->design->build,
    };

    examine_program(&state);
    if (!state.is_built)
        g_clear_pointer(&study->compiler, g_free); /* the build may use another */
    for (guint i = 0; i < state.plan->len && !runner__interruption(conduct->runner); i++) {
        const struct step *step = &g_array_index(state.plan, struct step, i);

        if (step->action > ACTION_TIME_SIZE && !state.has_chosen_size)
            choose_sizes(&state);
        if (!is_worth_taking(&state, step))
            continue;
        announce(&state, i);
        take(&state, step);
    }
    if (!state.has_chosen_size)
        choose_sizes(&state);
    if (state.is_altered)
        study__warn(study, "The program was last built with other flags than its own. Build it "
                           "again before you use it.");
    step__advise(conduct);
    progress__clear(conduct->progress);
    study->interruption = runner__interruption(conduct->runner);
    study->duration_s = (double)(clock__now() - start_ns) / SECOND;
    g_array_unref(state.plan);
    g_hash_table_unref(state.failed);
}
