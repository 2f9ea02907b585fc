#include "support.h"

#include <math.h>

#define LIST(...) ((char *[]){__VA_ARGS__, NULL})
#define DEFAULTS "BLAS, LAPACK, FFTW, PBLAS, ScaLAPACK (default)"

static void expect_targets(struct target_options options, char **environment, const char *expected)
{
    g_autoptr(owned_targets) targets = settings__targets(&options, environment, NULL);

    assert_non_null(targets);
    g_autofree char *description = targets__describe(targets);
    assert_string_equal(description, expected);
}

static void expect_refusal(struct target_options options, char **environment, enum error_code code,
                           const char *words)
{
    GError *error = NULL;

    assert_null(settings__targets(&options, environment, &error));
    expect_error(&error, code, words);
}

static void nothing_given_means_the_defaults(void **state G_GNUC_UNUSED)
{
    expect_targets((struct target_options){0}, NULL, DEFAULTS);
    expect_targets((struct target_options){0},
                   LIST("PEAK_TARGET=", "PEAK_TARGET_CONFIG= ", "PEAK_TARGET_FILE="), DEFAULTS);
}

static void an_option_overrides_only_its_own_variables(void **state G_GNUC_UNUSED)
{
    g_autofree char *first = g_strconcat("PEAK_TARGET_CONFIG_ENV=", FILE_WITH("b\nc\n"), NULL);
    g_autofree char *second = g_strconcat("PEAK_TARGET_FILE=", FILE_WITH("c\nd\n"), NULL);
    char **environment = LIST("PEAK_TARGET=a,b", "PEAK_TARGET_CONFIG=fftw",
                              "PEAK_TARGET_GROUP=blas,FFTW", first, second);

    expect_targets((struct target_options){0}, environment, "BLAS, FFTW, a, b, c, d");
    expect_targets((struct target_options){.names = LIST("x", "y,x")}, environment,
                   "BLAS, FFTW, x, y, b, c, d");
    expect_targets((struct target_options){.groups = LIST("pblas")}, environment,
                   "PBLAS, a, b, c, d");
    expect_targets((struct target_options){.files = LIST((char *)FILE_WITH("z"))}, environment,
                   "BLAS, FFTW, a, b, z");
}

static void a_name_in_a_chosen_group_is_listed_once(void **state G_GNUC_UNUSED)
{
    g_autoptr(owned_targets) targets = named("dgemm_,mine");
    g_autoptr(owned_targets) group = targets__new();

    assert_true(targets__add_groups(targets, "BLAS", "-g", NULL));
    assert_true(targets__add_groups(group, "BLAS", "-g", NULL));
    g_autoptr(GPtrArray) with_names = targets__expand(targets);
    g_autoptr(GPtrArray) without = targets__expand(group);
    assert_int_equal(with_names->len, without->len + 1);
}

static void a_long_list_is_described_briefly(void **state G_GNUC_UNUSED)
{
    g_autofree char *long_name = g_strnfill(200, 'x');

    expect_targets((struct target_options){.names = LIST("a", long_name, "b")}, NULL,
                   "a and 2 more");
}

static void an_empty_choice_is_an_error(void **state G_GNUC_UNUSED)
{
    expect_refusal((struct target_options){.names = LIST("")}, LIST("PEAK_TARGET=a"), ERROR_USAGE,
                   "nothing to probe: there is no name in -t ''");
    expect_refusal((struct target_options){0}, LIST("PEAK_TARGET_GROUP=,"), ERROR_USAGE,
                   "no name in PEAK_TARGET_GROUP ','");
    expect_refusal((struct target_options){.files = LIST((char *)FILE_WITH("# none\n"))}, NULL,
                   ERROR_USAGE, "nothing to probe");
    expect_refusal((struct target_options){0}, LIST("PEAK_TARGET_CONFIG_ENV=no/such"), ERROR_FAILED,
                   "'no/such' (PEAK_TARGET_CONFIG_ENV)");
}

static void times(void **state G_GNUC_UNUSED)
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
        assert_true(settings__seconds(good[i].text, "PEAK_COST", &seconds, NULL));
        assert_true(seconds == good[i].seconds);
    }
    for (size_t i = 0; i < G_N_ELEMENTS(bad); i++) {
        assert_false(settings__seconds(bad[i][0], "PEAK_COST", &seconds, &error));
        expect_error(&error, ERROR_USAGE, bad[i][1]);
    }
}

static void any_printed_time_reads_back(void **state G_GNUC_UNUSED)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);

    for (int round = 0; round < 2000; round++) {
        double written = pow(10, g_rand_double_range(random, -12, 12)), seconds;
        g_autofree char *text = g_strdup_printf("%.17g%s", written, round % 2 ? "s" : "");

        assert_true(settings__seconds(text, "--cost", &seconds, NULL));
        assert_true(seconds == written);
    }
}

static void percentages(void **state G_GNUC_UNUSED)
{
    static const char *const bad[][2] = {
        {"0", "out of range"}, {"100.1", "out of range"}, {"0,5", "comma"}, {"1s", "unit"}};
    GError *error = NULL;
    double percent;

    assert_true(settings__percent("0.5", "--overhead", &percent, NULL) && percent == 0.5);
    assert_true(settings__percent("100 %", "--overhead", &percent, NULL) && percent == 100);
    for (size_t i = 0; i < G_N_ELEMENTS(bad); i++) {
        assert_false(settings__percent(bad[i][0], "--overhead", &percent, &error));
        expect_error(&error, ERROR_USAGE, bad[i][1]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(nothing_given_means_the_defaults),
        cmocka_unit_test(an_option_overrides_only_its_own_variables),
        cmocka_unit_test(a_name_in_a_chosen_group_is_listed_once),
        cmocka_unit_test(a_long_list_is_described_briefly),
        cmocka_unit_test(an_empty_choice_is_an_error),
        cmocka_unit_test(times),
        cmocka_unit_test(any_printed_time_reads_back),
        cmocka_unit_test(percentages),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
