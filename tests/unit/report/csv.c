/* The CSV has PEAK's columns and meanings, and a name is never more than text. */
#include "print.h"
#include "profile/seeded.h"

static void assert_rows(const struct profile *profile, const char *start)
{
    g_autofree char *csv = print(profile, "csv");
    const char *rows = strchr(csv, '\n') + 1;

    if (!g_str_has_prefix(rows, start))
        fail_msg("'%s' does not start with '%s'", rows, start);
}

TEST(the_header_is_peaks)
{
    AUTO_PROFILE profile = example("node1");
    g_autofree char *csv = print(profile, "csv");

    assert_string_equal(csv, "function,count,per_thread,per_rank,call_max_s,call_min_s,total_s,"
                             "exclusive_s,thread_max_s,thread_min_s,overhead_s,dropped_calls,"
                             "dropped_threads\n");
}

TEST(per_thread_rounds_up_and_per_rank_is_a_mean)
{
    AUTO_PROFILE profile = example("node1");
    struct process *first = add_process(profile, 10);
    uint32_t dgemm = blas(profile, "dgemm_");

    add_calls(add_thread(first, 10), dgemm, 4, SECOND)->self_ns = SECOND;
    add_calls(add_thread(first, 11), dgemm, 2, SECOND / 4)->overhead_ns = 5;
    add_calls(add_main_thread(profile, 20), dgemm, 1, 2 * SECOND);
    add_process(profile, 5); /* a launcher is no rank */
    first->lost_calls = 9;
    first->lost_threads = 8;
    assert_rows(profile, "dgemm_,7,3,3.5,2.000000000,0.250000000,6.500000000,3.500000000,"
                         "4.000000000,0.500000000,0.000000005,9,8\n");
}

TEST(names_carry_the_marks_and_unknown_cells_are_empty)
{
    AUTO_PROFILE profile = example("node1");
    struct process *process = add_process(profile, 10);
    struct tally *tally = thread__tally(add_thread(process, 10), blas(profile, "ddot_"));

    tally->calls = tally->missed_calls = 2;
    assert_rows(profile, "ddot_~,2,2,2,,,,,,,0.000000000,0,0\n");
    shed(process, tally->routine, true);
    assert_rows(profile, "ddot_*,2,");
}

TEST(names_are_quoted_and_never_formulas)
{
    static const char *const cases[][2] = {
        {"f(int, int)", "\"f(int, int)\",1,"},
        {"operator\"\"_s", "\"operator\"\"\"\"_s\",1,"},
        {"a;b", "\"a;b\",1,"},
        {"=1+1", "'=1+1,1,"},
        {"+1", "'+1,1,"},
        {"-1", "'-1,1,"},
        {"@f(1,2)", "\"'@f(1,2)\",1,"},
        {"\t=1", "\\x09=1,1,"},
        {"a\r\n\xff", "a\\x0d\\x0a\\xff,1,"},
    };

    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        AUTO_PROFILE profile = example("node1");

        add_calls(add_main_thread(profile, 10), blas(profile, cases[i][0]), 1, 1);
        assert_rows(profile, cases[i][1]);
    }
}

TEST(every_row_of_any_profile_is_a_name_and_twelve_numbers)
{
    g_autoptr(GRegex) row = g_regex_new(
        "^(?!\"?[-=+@])([^\",]*|\"([^\"]|\"\")*\")(,([0-9.]+(e[-+][0-9]+)?)?){12}$", 0, 0, NULL);

    for (guint32 seed = 0; seed < SEEDS; seed++) {
        AUTO_PROFILE profile = any_profile(seed, 63);
        AUTO_SUMMARY summary = summary__of_profile(profile);
        g_autofree char *csv = print(profile, "csv");
        g_auto(GStrv) lines = g_strsplit(csv, "\n", 0);

        assert_true(widest_line(csv) > 0);
        assert_int_equal(g_strv_length(lines), summary->routines->len + 2);
        for (guint i = 1; i <= summary->routines->len; i++)
            assert_true(g_regex_match(row, lines[i], 0, NULL));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_header_is_peaks),
        cmocka_unit_test(per_thread_rounds_up_and_per_rank_is_a_mean),
        cmocka_unit_test(names_carry_the_marks_and_unknown_cells_are_empty),
        cmocka_unit_test(names_are_quoted_and_never_formulas),
        cmocka_unit_test(every_row_of_any_profile_is_a_name_and_twelve_numbers),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
