/* When a figure is exact, an estimate, a bound or unknown. */
#include "profile/amount.h"
#include "seeded.h"

#include <math.h>

static const struct conditions full = {COVERAGE_FULL, MILLISECOND};
static const struct conditions sampled = {COVERAGE_SAMPLED, MILLISECOND};
static const struct conditions blind = {COVERAGE_BLIND, MILLISECOND};
static const struct conditions no_sampler = {COVERAGE_FULL, 0};

#define assert_figure(figure, expected_quality, expected_ns, expected_error_ns)                    \
    do {                                                                                           \
        assert_string_equal(quality__name((figure).quality), expected_quality);                    \
        assert_int_equal((figure).ns, expected_ns);                                                \
        assert_int_equal((figure).error_ns, expected_error_ns);                                    \
    } while (0)

TEST(timed_calls_are_exact)
{
    struct tally tally = timed(2, 300), longer = timed(1, 400);

    tally__add(&tally, &longer);
    assert_figure(figure__total(&tally, full), "exact", 1000, 0);
    assert_figure(figure__self(&tally, full), "exact", 1000, 0);
    assert_figure(figure__min(&tally, full), "exact", 300, 0);
    assert_figure(figure__max(&tally, full), "exact", 400, 0);
}

TEST(probe_time_makes_an_estimate_once_its_error_passes_two_percent)
{
    struct tally tally = timed(10, 1000);

    tally.correction_ns = 800;
    assert_figure(figure__total(&tally, full), "exact", 10000, 0);
    tally.correction_ns = 840;
    assert_figure(figure__total(&tally, full), "estimate", 10000, 210);
    assert_figure(figure__max(&tally, full), "estimate", 1000, 21);
}

TEST(samples_add_to_the_time_with_two_standard_errors)
{
    struct tally tally = timed(5, MILLISECOND);

    add_samples(&tally, 100);
    assert_figure(figure__total(&tally, sampled), "estimate", 105 * MILLISECOND, 20 * MILLISECOND);
    assert_figure(figure__min(&tally, sampled), "upper_bound", MILLISECOND, 0);
    assert_figure(figure__max(&tally, sampled), "lower_bound", MILLISECOND, 0);
}

TEST(a_gap_without_a_sample_is_good_to_one_period)
{
    struct tally tally = timed(5, 100);

    assert_figure(figure__total(&tally, sampled), "estimate", 500, MILLISECOND);
}

TEST(sampled_callees_leave_self_time_but_not_the_total)
{
    struct tally tally = timed(1, 10 * MILLISECOND);

    for (int i = 0; i < 4; i++)
        sampled__add(&tally.sampled_callees, MILLISECOND);
    assert_figure(figure__total(&tally, full), "exact", 10 * MILLISECOND, 0);
    assert_figure(figure__self(&tally, full), "estimate", 6 * MILLISECOND, 4 * MILLISECOND);
    sampled__add(&tally.sampled_callees, SECOND);
    assert_int_equal(figure__self(&tally, full).ns, 0);
}

TEST(missing_time_makes_a_lower_bound)
{
    struct tally whole = timed(5, 100), missed = whole, open = whole, counted = whole;

    missed.missed_calls = open.in_progress = counted.sampled_calls = 1;
    missed.calls = open.calls = counted.calls = 6;
    assert_figure(figure__total(&whole, blind), "lower_bound", 500, 0);
    assert_figure(figure__total(&missed, full), "lower_bound", 500, 0);
    assert_figure(figure__self(&open, full), "lower_bound", 500, 0);
    assert_figure(figure__total(&counted, no_sampler), "lower_bound", 500, 0);
    assert_figure(figure__min(&missed, full), "upper_bound", 100, 0);
}

TEST(calls_without_any_time_are_unknown)
{
    struct tally counted = {.calls = 3, .sampled_calls = 3}, lost = {.calls = 1, .missed_calls = 1};

    assert_int_equal(figure__total(&counted, no_sampler).quality, QUALITY_UNKNOWN);
    assert_int_equal(figure__self(&lost, full).quality, QUALITY_UNKNOWN);
    assert_int_equal(figure__min(&counted, full).quality, QUALITY_UNKNOWN);
    assert_int_equal(figure__max(&lost, full).quality, QUALITY_UNKNOWN);
}

TEST(a_sum_is_as_good_as_its_worst_part)
{
    struct figure sum = {0}, nothing = {0}, unknown = {.quality = QUALITY_UNKNOWN};

    figure__add(&sum, (struct figure){.ns = 100});
    assert_figure(sum, "exact", 100, 0);
    figure__add(&sum, (struct figure){100, 30, QUALITY_ESTIMATE, true});
    figure__add(&sum, (struct figure){100, 40, QUALITY_ESTIMATE, true});
    assert_figure(sum, "estimate", 300, 50);
    figure__add(&sum, (struct figure){100, 10, QUALITY_ESTIMATE, false});
    assert_figure(sum, "estimate", 400, 60);
    figure__add(&sum, unknown);
    assert_figure(sum, "lower_bound", 400, 60);
    figure__add(&nothing, unknown);
    assert_int_equal(nothing.quality, QUALITY_UNKNOWN);
}

TEST(a_share_is_at_most_one_or_unknown)
{
    assert_true(figure__share((struct figure){.ns = 25}, 100) == 0.25);
    assert_true(figure__share((struct figure){.ns = 101}, 100) == 1);
    assert_true(isnan(figure__share((struct figure){.ns = 25}, 0)));
    assert_true(isnan(figure__share((struct figure){.quality = QUALITY_UNKNOWN}, 100)));
}

TEST(sums_stop_at_the_largest_amount)
{
    struct tally tally = timed(AMOUNT_MAX - 1, 1), more = timed(UINT64_MAX, 1);

    tally__add(&tally, &more);
    assert_int_equal(tally.calls, AMOUNT_MAX);
    assert_int_equal(figure__total(&tally, full).ns, AMOUNT_MAX);
}

TEST(nothing_partial_is_ever_exact)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);

    for (int round = 0; round < 5000; round++) {
        struct tally tally = {0};
        struct conditions conditions = {below(random, 3), 0};

        conditions.sample_ns = below(random, 2);
        fill_tally(&tally, random, 63);
        if (conditions.coverage != COVERAGE_FULL || tally.missed_calls || tally.in_progress ||
            tally.sampled_calls || tally.sampled_total.ns)
            assert_int_not_equal(figure__total(&tally, conditions).quality, QUALITY_EXACT);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(timed_calls_are_exact),
        cmocka_unit_test(probe_time_makes_an_estimate_once_its_error_passes_two_percent),
        cmocka_unit_test(samples_add_to_the_time_with_two_standard_errors),
        cmocka_unit_test(a_gap_without_a_sample_is_good_to_one_period),
        cmocka_unit_test(sampled_callees_leave_self_time_but_not_the_total),
        cmocka_unit_test(missing_time_makes_a_lower_bound),
        cmocka_unit_test(calls_without_any_time_are_unknown),
        cmocka_unit_test(a_sum_is_as_good_as_its_worst_part),
        cmocka_unit_test(a_share_is_at_most_one_or_unknown),
        cmocka_unit_test(sums_stop_at_the_largest_amount),
        cmocka_unit_test(nothing_partial_is_ever_exact),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
