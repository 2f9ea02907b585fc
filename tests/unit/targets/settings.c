#include "support.h"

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

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(nothing_given_means_the_defaults),
        cmocka_unit_test(an_option_overrides_only_its_own_variables),
        cmocka_unit_test(a_name_in_a_chosen_group_is_listed_once),
        cmocka_unit_test(a_long_list_is_described_briefly),
        cmocka_unit_test(an_empty_choice_is_an_error),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
