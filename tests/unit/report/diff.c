/* Two profiles side by side. */
#include "print.h"
#include "profile/detailed.h"

#include <jansson.h>

static struct figure figure(uint64_t ns, uint64_t error_ns, enum quality quality)
{
    return (struct figure){ns, error_ns, quality, false};
}

static void assert_ratio(struct figure first, struct figure second, enum quality quality,
                         enum verdict verdict)
{
    struct ratio ratio = ratio__of(first, second);

    assert_int_equal(ratio.measure.quality, quality);
    assert_int_equal(ratio.verdict, verdict);
}

TEST(a_ratio_is_no_surer_than_its_times)
{
    struct figure exact = figure(100, 0, QUALITY_EXACT), rough = figure(80, 30, QUALITY_ESTIMATE);
    struct figure over_200 = figure(200, 0, QUALITY_LOWER_BOUND),
                  over_50 = figure(50, 0, QUALITY_LOWER_BOUND);

    assert_ratio(exact, figure(99, 0, QUALITY_EXACT), QUALITY_EXACT, VERDICT_FASTER);
    assert_ratio(exact, rough, QUALITY_ESTIMATE, VERDICT_WITHIN_ERROR);
    assert_ratio(exact, figure(140, 30, QUALITY_ESTIMATE), QUALITY_ESTIMATE, VERDICT_SLOWER);
    assert_ratio(exact, over_200, QUALITY_LOWER_BOUND, VERDICT_SLOWER);
    assert_ratio(exact, over_50, QUALITY_LOWER_BOUND, VERDICT_UNDECIDED);
    assert_ratio(over_200, exact, QUALITY_UPPER_BOUND, VERDICT_FASTER);
    assert_ratio(over_50, exact, QUALITY_UPPER_BOUND, VERDICT_UNDECIDED);
    assert_ratio(over_50, over_200, QUALITY_UNKNOWN, VERDICT_UNDECIDED);
    assert_ratio(exact, figure(0, 0, QUALITY_UNKNOWN), QUALITY_UNKNOWN, VERDICT_UNDECIDED);
    assert_float_equal(ratio__of(exact, rough).error, 0.3, 1e-6);
}

TEST(spellings_and_libraries_share_a_row)
{
    AUTO_PROFILE first = factorization();
    AUTO_PROFILE second = example("node2");
    struct thread *thread = add_main_thread(second, 10);

    set_flops(add_calls(thread, routine_in(second, "/mkl", "cblas_dgemm_"), 2, SECOND / 2), 4e9,
              4e9);
    set_flops(add_calls(thread, routine_in(second, "/other", "dgemm_"), 1, SECOND / 2), 2e9, 2e9);

    g_autofree char *csv = print_diff(first, second, "csv", 80);
    g_autofree char *text = print_diff(first, second, "text", 80);
    assert_contains(csv, "\ndgetrf_,1,true,4,exact,2,exact,,,,,,,,unknown,only_a\n");
    assert_contains(csv,
                    "\ndgemm_,3,true,3,exact,2,exact,3,true,1.5,exact,4,exact,0.5,exact,faster\n");
    assert_contains(text, "dgemm_         3        3  3.00 s  1.50 s  0.500    2.00    4.00\n");
    assert_contains(text, "dgemm_ is dgemm_ in A and cblas_dgemm_, dgemm_ in B.");
}

TEST(any_two_profiles_fit_and_give_valid_json)
{
    for (guint32 seed = 0; seed < SEEDS; seed++) {
        AUTO_PROFILE first = any_detailed_profile(seed, seed % 3 ? 63 : 30);
        AUTO_PROFILE second = any_detailed_profile(seed + seed % 2, 30);
        g_autofree char *text = print_diff(first, second, "text", 60 + (int)seed);
        g_autofree char *csv = print_diff(first, second, "csv", 80);
        g_autofree char *json = print_diff(first, second, "json", 80);
        json_auto_t *parsed = json_loads(json, JSON_REJECT_DUPLICATES, NULL);

        assert_in_range(widest_line(text), 1, 60 + seed);
        assert_true(widest_line(csv) > 0);
        assert_non_null(parsed);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_ratio_is_no_surer_than_its_times),
        cmocka_unit_test(spellings_and_libraries_share_a_row),
        cmocka_unit_test(any_two_profiles_fit_and_give_valid_json),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
