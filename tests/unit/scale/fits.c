#include "near.h"

#include "scale/fit.h"

#include <glib.h>

#define FIT(function, ...)                                                                         \
    function((struct observation[]){__VA_ARGS__},                                                  \
             G_N_ELEMENTS(((struct observation[]){__VA_ARGS__})))

TEST(students_t_is_that_of_the_tables)
{
    static const double table[][2] = {{1, 12.706}, {2, 4.303},  {3, 3.182},   {4, 2.776},
                                      {9, 2.262},  {30, 2.042}, {1000, 1.962}};

    for (size_t i = 0; i < G_N_ELEMENTS(table); i++)
        assert_near(fit__student(table[i][0]), table[i][1], 0.0005);
}

TEST(scatter_has_both_means_and_the_samples_deviation)
{
    struct scatter scatter = fit__scatter((double[]){2, 8, 4}, 3);

    assert_near(scatter.mean, 14.0 / 3, 1e-12);
    assert_near(scatter.geometric_mean, 4, 1e-12);
    assert_near(scatter.deviation, sqrt(28.0 / 3), 1e-12);
    assert_true(scatter.min == 2 && scatter.max == 8);
    assert_true(isnan(fit__scatter((double[]){2}, 1).deviation));
    assert_true(isnan(fit__scatter(NULL, 0).mean));
}

TEST(exact_times_give_back_their_serial_fraction)
{
    for (int percent = 0; percent <= 100; percent += 5) {
        double serial = percent / 100.0;
        struct observation runs[6];

        for (int i = 0; i < 6; i++)
            runs[i] = (struct observation){1 << i, 7 * (serial + (1 - serial) / (1 << i))};

        struct fit fit = fit__amdahl(runs, 6);
        assert_near(fit.result.value, serial, 1e-9);
        assert_near(fit.result.low, serial, 1e-6);
        assert_near(fit.result.high, serial, 1e-6);
        assert_near(fit.scale, 7, 1e-9);
        assert_int_equal(fit.points, 6);
        assert_false(fit.rejected);
    }
}

TEST(exact_times_give_back_their_exponent)
{
    struct fit fit = FIT(fit__power, {10, 0.002}, {20, 0.016}, {50, 0.25}, {1000, 2000});

    assert_near(fit.result.value, 3, 1e-9);
    assert_near(fit.result.high - fit.result.low, 0, 1e-6);
    assert_near(fit.scale, 2e-6, 1e-15);
}

TEST(a_serial_fraction_never_leaves_zero_to_one)
{
    struct fit faster = FIT(fit__amdahl, {1, 10}, {2, 4}, {4, 1.5});
    struct fit slower = FIT(fit__amdahl, {1, 10}, {2, 12}, {4, 13});

    assert_true(faster.result.value == 0 && faster.result.low == 0 && faster.unclamped < 0);
    assert_true(slower.result.value == 1 && slower.result.high == 1 && slower.unclamped > 1);
}

TEST(too_few_points_give_no_fit_or_no_interval)
{
    struct fit two = FIT(fit__amdahl, {1, 10}, {2, 6});

    assert_true(isnan(fit__amdahl(NULL, 0).result.value));
    assert_true(isnan(FIT(fit__amdahl, {1, 10}, {1, 11}, {1, 12}).result.value));
    assert_true(isnan(FIT(fit__power, {5, 10}, {5, 11}).result.value));
    assert_near(two.result.value, 0.2, 1e-12);
    assert_true(isnan(two.result.low) && isnan(two.result.high));
}

TEST(times_that_follow_another_law_are_found_out)
{
    assert_true(FIT(fit__amdahl, {1, 10}, {2, 5}, {4, 2.5}, {8, 4}, {16, 8}).rejected);
    assert_true(FIT(fit__power, {1, 1}, {10, 1.1}, {100, 11}, {1000, 1000}).rejected);
}

static double noise(GRand *random)
{
    double radius = sqrt(-2 * log(1 - g_rand_double(random)));

    return 1 + 0.04 * radius * cos(2 * G_PI * g_rand_double(random));
}

TEST(the_intervals_hold_the_truth_95_times_in_100)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    int serial_held = 0, exponent_held = 0;

    for (int study = 0; study < 2000; study++) {
        struct observation threaded[12], sized[12];

        for (int i = 0; i < 12; i++) {
            double x = 1 << i % 4;

            threaded[i] = (struct observation){x, (0.3 + 0.7 / x) * noise(random)};
            sized[i] = (struct observation){x, x * x * noise(random)};
        }

        struct interval serial = fit__amdahl(threaded, 12).result;
        struct interval exponent = fit__power(sized, 12).result;
        serial_held += serial.low <= 0.3 && 0.3 <= serial.high;
        exponent_held += exponent.low <= 2 && 2 <= exponent.high;
    }
    assert_in_range(serial_held, 1860, 1940);
    assert_in_range(exponent_held, 1860, 1940);
}

TEST(the_two_laws_give_their_speed_ups)
{
    assert_near(fit__amdahl_speedup(0.1, 9), 5, 1e-12);
    assert_near(fit__amdahl_speedup(0.05, INFINITY), 20, 1e-12);
    assert_near(fit__gustafson_speedup(0.1, 11), 10, 1e-12);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(students_t_is_that_of_the_tables),
        cmocka_unit_test(scatter_has_both_means_and_the_samples_deviation),
        cmocka_unit_test(exact_times_give_back_their_serial_fraction),
        cmocka_unit_test(exact_times_give_back_their_exponent),
        cmocka_unit_test(a_serial_fraction_never_leaves_zero_to_one),
        cmocka_unit_test(too_few_points_give_no_fit_or_no_interval),
        cmocka_unit_test(times_that_follow_another_law_are_found_out),
        cmocka_unit_test(the_intervals_hold_the_truth_95_times_in_100),
        cmocka_unit_test(the_two_laws_give_their_speed_ups),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
