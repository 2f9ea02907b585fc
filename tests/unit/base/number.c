#include "base/number.h"
#include "errors.h"

#include <math.h>

TEST(times)
{
    static const struct {
        const char *text;
        double seconds;
    } good[] = {{"0", 0},        {"0.5", 0.5}, {".5", 0.5},  {"1e-2", 0.01},     {"10s", 10},
                {"250ms", 0.25}, {"5m", 300},  {"2H", 7200}, {" +1.5 min\r", 90}};
    static const char *const bad[][2] = {
        {"1,5", "PEAK_COST: '1,5' has a comma"},
        {"-1", "is negative"},
        {"abc", "is not a number"},
        {"nan", "is not a number"},
        {"0x10", "is not a number"},
        {"inf", "is not finite"},
        {"1e999", "is too large"},
        {"1e308h", "is too large"},
        {"1e-999", "is too close to 0"},
        {"5%", "has an unknown unit"},
        {" ", "is empty"},
    };
    GError *error = NULL;
    double seconds;

    for (size_t i = 0; i < G_N_ELEMENTS(good); i++) {
        assert_true(number__seconds(good[i].text, "PEAK_COST", &seconds, NULL));
        assert_true(seconds == good[i].seconds);
    }
    for (size_t i = 0; i < G_N_ELEMENTS(bad); i++) {
        assert_false(number__seconds(bad[i][0], "PEAK_COST", &seconds, &error));
        expect_error(&error, ERROR_USAGE, bad[i][1]);
    }
}

TEST(any_printed_time_reads_back)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);

    for (int round = 0; round < 2000; round++) {
        double written = pow(10, g_rand_double_range(random, -12, 12)), seconds;
        g_autofree char *text = g_strdup_printf("%.17g%s", written, round % 2 ? "s" : "");

        assert_true(number__seconds(text, "--cost", &seconds, NULL));
        assert_true(seconds == written);
    }
}

TEST(percentages)
{
    static const char *const bad[][2] = {
        {"0", "out of range"}, {"100.1", "out of range"}, {"0,5", "comma"}, {"1s", "unit"}};
    GError *error = NULL;
    double percent;

    assert_true(number__percent("0.5", "--overhead", &percent, NULL) && percent == 0.5);
    assert_true(number__percent("100 %", "--overhead", &percent, NULL) && percent == 100);
    for (size_t i = 0; i < G_N_ELEMENTS(bad); i++) {
        assert_false(number__percent(bad[i][0], "--overhead", &percent, &error));
        expect_error(&error, ERROR_USAGE, bad[i][1]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(times),
        cmocka_unit_test(any_printed_time_reads_back),
        cmocka_unit_test(percentages),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
