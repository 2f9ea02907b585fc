/* From made-up runs and profiles to conclusions. */
#include "near.h"

#include "base/clock.h"
#include "scale/forecast.h"
#include "scale/present.h"

#include <jansson.h>
#include <stdlib.h>
#include <string.h>

#define MARKUP "<img src=x>\033[2J"

static struct study *study_of(const char *threads)
{
    struct design *design = design__new();

    design->program = g_strdup(MARKUP);
    design__set(design, "run", "./{2}", NULL);
    design__set(design, "threads", threads, NULL);
    design->cores = 4;
    return study__new(design, machine__describe());
}

static void add_run(struct study *study, unsigned threads, double seconds)
{
    g_array_append_vals(study->trials, &(struct trial){threads, 0, {seconds, threads * seconds}},
                        1);
}

static void present_as_text(const struct analysis *analysis, FILE *out)
{
    present__text(analysis, 200, out);
}

static char *printed(void (*present)(const struct analysis *, FILE *),
                     const struct analysis *analysis)
{
    char *text;
    size_t length;
    FILE *out = open_memstream(&text, &length);

    present(analysis, out);
    fclose(out);
    return text;
}

/* Frees the study. Whatever it holds, its reports are well formed. The caller owns the text. */
static char *conclude(struct study *study)
{
    struct analysis *analysis = analysis__new(study);
    g_autofree char *page = printed(present__html, analysis);
    g_autofree char *json = printed(present__json, analysis);
    char *text = printed(present_as_text, analysis);
    json_t *parsed = json_loads(json, JSON_REJECT_DUPLICATES, NULL);

    assert_string_equal(json_string_value(json_object_get(parsed, "program")), MARKUP);
    assert_null(strstr(page, "<img"));
    assert_null(strchr(text, '\033'));
    assert_false(g_regex_match_simple("\\b(nan|inf)\\b", text, 0, 0));
    assert_false(g_regex_match_simple("[\" ]-?(nan|inf)\\b", page, 0, 0));
    json_decref(parsed);
    analysis__free(analysis);
    study__free(study);
    return text;
}

static void assert_says(const char *text, const char *expected)
{
    if (!strstr(text, expected))
        fail_msg("no '%s' in:\n%s", expected, text);
}

TEST(threads_beyond_the_cores_are_marked_and_not_fitted)
{
    struct study *study = study_of("2,4,8");

    for (unsigned round = 0; round < 2; round++)
        for (unsigned threads = 1; threads <= 8; threads *= 2)
            add_run(study, threads, threads > 4 ? 50 : 2 + 6.0 / threads);

    g_autofree char *text = conclude(study);
    assert_says(text, "~25.0% of the time with one thread, fitted over 3 counts");
    assert_says(text, "at most ~4.00");
    assert_says(text, "each adds ~0.75");
    assert_says(text, "no: more than the cores");
    assert_null(strstr(text, "noisy"));
}

TEST(noise_and_too_few_points_are_warned_of)
{
    struct study *study = study_of("1,2");

    add_run(study, 1, 10);
    add_run(study, 2, 5);
    add_run(study, 2, 8);

    g_autofree char *text = conclude(study);
    assert_says(text, "too noisy for firm conclusions");
    assert_says(text, "only two thread counts");
}

TEST(an_interrupted_study_says_what_it_lacks)
{
    struct study *study = study_of("1,2");

    add_run(study, 2, 5);
    study->interruption = 2;
    study__fail(study, "A run", MARKUP, &(struct outcome){.cause = "failed", .output = MARKUP});

    g_autofree char *text = conclude(study);
    assert_says(text, "How it scales is not known");
    assert_says(text, "Thread scaling        the study was interrupted");
}

TEST(hardware_counters_give_their_rates)
{
    static const struct counter counters[] = {{"cycles", 4e9, false},
                                              {"instructions", 6e9, true},
                                              {"branches", 200, false},
                                              {"branch_misses", 5, false}};
    struct study *study = study_of("1");

    add_run(study, 1, 5);
    study->counters = g_array_new(FALSE, FALSE, sizeof(struct counter));
    g_array_append_vals(study->counters, counters, G_N_ELEMENTS(counters));

    g_autofree char *text = conclude(study);
    assert_says(text, "1.50 instructions a cycle; ? of cache references and 2.5% of branches");
    assert_says(text, "~6,000,000,000");
}

static void add_call(struct profile *profile, int tid, const char *name, double total_s,
                     double self_s)
{
    uint32_t routine = profile__routine(profile, profile__library(profile, "/p"), name, NULL);
    struct tally *tally =
        thread__tally(process__thread(profile->processes->pdata[0], tid), routine);

    tally->calls = tally->timed_calls = 1;
    tally->total_ns = tally->min_ns = tally->max_ns = total_s * SECOND;
    tally->self_ns = self_s * SECOND;
}

/* One second is serial. Then comes a region in which each thread works for its time, and waits at a
 * barrier for the rest of the region's; and last a routine. */
static void add_profile(struct study *study, unsigned threads, const double *work_s,
                        double region_s, double routine_s)
{
    struct profile *profile = profile__new();

    profile__add_run(profile);
    g_ptr_array_add(profile->processes, process__new(1));
    for (unsigned i = 0; i < threads; i++) {
        add_call(profile, 1 + i, "solve._omp_fn.0", region_s, work_s[i]);
        add_call(profile, 1 + i, "GOMP_barrier", region_s - work_s[i], region_s - work_s[i]);
    }
    add_call(profile, 1, "GOMP_parallel", region_s, 0);
    add_call(profile, 1, "dgemm_", routine_s, routine_s);
    study->profiled_threads = threads;
    study->profiled_s = 1 + region_s + routine_s;
    process__thread(profile->processes->pdata[0], 1)->run_ns = study->profiled_s * SECOND;
    add_run(study, threads, study->profiled_s);

    struct summary *whole = summary__of_profile(profile);
    parts__add(study->parts, whole, threads);
    parts__sort(study->parts, threads);
    summary__free(whole);
    profile__free(profile);
}

TEST(a_barrier_does_not_hide_a_regions_imbalance)
{
    struct study *study = study_of("1,4");

    add_profile(study, 1, (double[]){8}, 8, 4);
    add_profile(study, 4, (double[]){1, 1, 1, 5}, 5, 1);

    const struct part *worst = study->parts->pdata[0], *next = study->parts->pdata[1];
    assert_near(part__at(worst, 4)->imbalance.value, 0.6, 1e-9);
    assert_near(part__speedup(worst, 4).value, 1.6, 1e-9);
    assert_near(part__lost(worst, 4).value, 3, 1e-9);
    assert_int_equal(next->kind, PART_SERIAL);
    assert_near(part__lost(next, 4).value, 0.75, 1e-9);

    g_autofree char *text = conclude(study);
    assert_says(text, "What holds it back most is the region solve._omp_fn.0.");
    assert_says(text, "Its work is uneven");
}

static char *conclude_on_even_sums(double work_s, double region_s)
{
    struct study *study = study_of("1,2");

    add_profile(study, 1, (double[]){8}, 8, 2);
    add_profile(study, 2, (double[]){work_s, work_s}, region_s, 1);
    assert_near(part__at(study->parts->pdata[0], 2)->imbalance.value, 0, 1e-9);
    assert_near(part__at(study->parts->pdata[0], 2)->barrier_s, region_s - work_s, 1e-9);
    return conclude(study);
}

TEST(barrier_waits_tell_moving_imbalance_from_contention)
{
    g_autofree char *alternating = conclude_on_even_sums(4, 8);
    g_autofree char *contending = conclude_on_even_sums(7, 8);

    assert_says(alternating, "waits ~4");
    assert_says(alternating, "Its work is uneven");
    assert_says(alternating, "a task");
    assert_says(contending, "slow each other down");
}

TEST(a_routine_that_stays_on_one_thread_is_named)
{
    struct study *study = study_of("1,4");

    add_profile(study, 1, (double[]){8}, 8, 4);
    add_profile(study, 4, (double[]){2, 2, 2, 2}, 2, 4);

    g_autofree char *text = conclude(study);
    assert_says(text, "What holds it back most is the routine dgemm_.");
    assert_says(text, "Link a threaded build");
}

TEST(the_forecast_follows_sizes_and_threads)
{
    struct forecast forecast = {0};

    assert_true(isnan(forecast__seconds(&forecast, 4, 10)));
    forecast__learn(&forecast, &(struct trial){4, 10, {1}}, 4);
    forecast__learn(&forecast, &(struct trial){4, 20, {8}}, 4);
    forecast__learn(&forecast, &(struct trial){1, 20, {20}}, 4);
    assert_near(forecast__seconds(&forecast, 4, 30), 27, 1e-9);
    assert_near(forecast__seconds(&forecast, 2, 20), 12, 1e-9);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(threads_beyond_the_cores_are_marked_and_not_fitted),
        cmocka_unit_test(noise_and_too_few_points_are_warned_of),
        cmocka_unit_test(an_interrupted_study_says_what_it_lacks),
        cmocka_unit_test(hardware_counters_give_their_rates),
        cmocka_unit_test(a_barrier_does_not_hide_a_regions_imbalance),
        cmocka_unit_test(barrier_waits_tell_moving_imbalance_from_contention),
        cmocka_unit_test(a_routine_that_stays_on_one_thread_is_named),
        cmocka_unit_test(the_forecast_follows_sizes_and_threads),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
