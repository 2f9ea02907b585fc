/* The text report fits the terminal, and marks whatever is not exact. */
#include "print.h"
#include "profile/detailed.h"
#include "report/page.h"

/* With every run of spaces and newlines as one space. The caller owns the result. */
static char *words_of(const struct profile *profile)
{
    g_autoptr(GRegex) spaces = g_regex_new("\\s+", 0, 0, NULL);
    g_autofree char *text = print(profile, "text");

    return g_regex_replace_literal(spaces, text, -1, 0, " ", 0, NULL);
}

TEST(numbers_have_three_digits_or_commas)
{
    assert_string_equal(cell__time(0).text, "0 s");
    assert_string_equal(cell__time(999).text, "999 ns");
    assert_string_equal(cell__time(9996).text, "10.0 us");
    assert_string_equal(cell__time(999600).text, "1.00 ms");
    assert_string_equal(cell__time(604800 * SECOND).text, "604800 s");
    assert_string_equal(cell__count(999).text, "999");
    assert_string_equal(cell__count(UINT64_MAX).text, "18,446,744,073,709,551,615");
}

TEST(exact_figures_have_no_marks)
{
    AUTO_PROFILE profile = example("node1");

    add_calls(add_main_thread(profile, 10), blas(profile, "dgemm_"), 4, SECOND)->library_calls = 1;

    g_autofree char *text = words_of(profile);
    assert_contains(text, "10.0 s on node1, in 1 process and 1 thread ");
    assert_contains(text, " 40.0% 4.00 s " BLAS " 60.0% 6.00 s outside these");
    assert_contains(text, "dgemm_ 4 3 40.0% 4.00 s 4.00 s 1.00 s 1.00 s All figures are exact.");
    assert_null(strpbrk(text, "~<>?"));
}

TEST(a_shed_routine_is_marked_and_explained)
{
    AUTO_PROFILE profile = example("node1");
    struct process *process = add_process(profile, 10);

    add_samples(add_calls(add_thread(process, 10), blas(profile, "ddot_"), 1000, 1000), 100);
    shed(process, blas(profile, "ddot_"), true);

    g_autofree char *text = words_of(profile);
    assert_contains(text, "ddot_ >1,000 >1,000 ~1.0% ~101 ms 20.0 ms ~101 ms <1.00 us >1.00 us");
    assert_contains(text, "~ estimate, > at least, < at most; the rest is exact.");
    assert_contains(text, "Shed Detached to stay within the budget: ddot_ at 1.00 s.");
    assert_contains(text, "would add about 200 ms (2.0% of the run)");
}

TEST(an_unknown_time_is_a_question_mark)
{
    AUTO_PROFILE profile = example("node1");
    struct tally *tally = thread__tally(add_main_thread(profile, 10), blas(profile, "dgemm_"));

    tally->calls = tally->missed_calls = 2;

    g_autofree char *text = words_of(profile);
    assert_contains(text, "dgemm_ 2 2 ? ? ? ? ? ");
    assert_contains(text, "their time is missing: dgemm_ (2).");
}

TEST(the_least_routines_are_summed_unless_all_are_asked_for)
{
    AUTO_PROFILE profile = example("node1");
    struct thread *thread = add_main_thread(profile, 10);

    for (int i = 1; i <= 25; i++) {
        g_autofree char *name = g_strdup_printf("f%02d", i);

        add_calls(thread, blas(profile, name), 1, i * MILLISECOND);
    }

    g_autofree char *some = print(profile, "text"), *all = print_with(profile, "text", 80, true);
    assert_contains(some, "... and 5 more, with 15.0 ms of self time");
    assert_null(strstr(some, "f05"));
    assert_contains(all, "f01");
}

TEST(the_slowest_process_is_named_with_its_host)
{
    AUTO_PROFILE sum = example("node1.cluster");
    struct profile *part = example("node2.cluster");

    add_calls(add_main_thread(sum, 10), blas(sum, "dgemm_"), 1, SECOND);
    add_calls(add_main_thread(part, 10), blas(part, "dgemm_"), 3, SECOND);
    profile__merge(sum, part);

    g_autofree char *text = words_of(sum);
    assert_contains(text, "on node1.cluster, node2.cluster, in 2 processes");
    assert_contains(text, "dgemm_ 1.00 s 2.00 s 3.00 s pid 10 on node2 ");
}

TEST(the_cost_limit_is_not_named_for_one_way_to_set_it)
{
    AUTO_PROFILE profile = example("node1");
    struct process *process = add_process(profile, 10);

    first_run(profile)->cost_limit_s = 2;
    add_calls(add_thread(process, 10), blas(profile, "ddot_"), 5, MILLISECOND);
    shed(process, blas(profile, "ddot_"), true);
    process__add_gap(process, &(struct gap){PROFILE_NONE, PROFILE_NONE, GAP_COST_LIMIT, false,
                                            3 * SECOND, SECOND});

    g_autofree char *text = words_of(profile);
    assert_contains(text, "within the budget (the cost limit is 2 s): ddot_");
    assert_contains(text, "when a process reached its cost limit (2 s): all routines");
}

TEST(sizes_callers_and_the_tree_follow_the_routines)
{
    AUTO_PROFILE profile = factorization();
    g_autofree char *text = words_of(profile);

    assert_contains(text, "Work 10.0 GFLOP, or 1.00 GFLOP/s over the time observed");
    assert_contains(text, "dgetrf_ 2 1 1 40.0% 4.00 s 2.00 s 2.00 ");
    assert_contains(text, "dgemm_ m=1000 n=1000 k=1000 N,T 3 3.00 s 2.00 ");
    assert_contains(text,
                    "dgetrf_ solve, solver.c:12 1 4.00 s dgemm_ liblapack.so.3+0x200 2 2.00 s");
    assert_contains(text, "Who called whom Calls Time dgetrf_ 1 4.00 s dgemm_ 2 2.00 s All");
}

TEST(several_jobs_get_a_table_of_their_own)
{
    AUTO_PROFILE profile = example("node1");

    for (int pid = 1; pid <= 3; pid++) {
        struct process *process = add_process(profile, pid);

        process->job = g_strdup("77");
        process->user = g_strdup("ada");
        process->executable = g_strdup("/bin/solver");
        add_calls(add_thread(process, pid), blas(profile, "dgemm_"), pid, SECOND);
    }

    g_autofree char *one_job = words_of(profile);
    assert_null(strstr(one_job, "Executable"));
    ((struct process *)profile->processes->pdata[0])->job[1] = '8';

    g_autofree char *two_jobs = words_of(profile);
    assert_contains(two_jobs,
                    "77 ada /bin/solver 2 5.00 s 25.0% dgemm_ 78 ada /bin/solver 1 1.00 s 10.0%");
}

TEST(huge_counts_stay_whole_while_other_columns_go)
{
    AUTO_PROFILE profile = example("node1");

    add_calls(add_main_thread(profile, 10), blas(profile, "a_routine_name"), INT64_MAX, 1);

    g_autofree char *text = print(profile, "text");
    assert_in_range(widest_line(text), 1, 80);
    assert_contains(text, "9,223,372,036,854,775,807");
    assert_null(strstr(text, "Own"));
}

TEST(any_profile_fits_and_cannot_steer_the_terminal)
{
    for (guint32 seed = 0; seed < 4 * SEEDS; seed++) {
        AUTO_PROFILE profile = any_detailed_profile(seed, seed % 3 ? 63 : 30);
        int width = seed % 2 ? 80 : 60 + (int)seed / 4;

        profile__merge(profile, any_profile(seed + 1000, 30));

        g_autofree char *text = print_with(profile, "text", width, seed % 5 == 0);
        if (widest_line(text) < 0 || widest_line(text) > width)
            fail_msg("seed %u does not fit %d columns:\n%s", seed, width, text);
    }
}

TEST(a_wrong_format_and_a_full_device_are_errors)
{
    AUTO_PROFILE profile = example("node1");
    struct report_options options = {report__format("TEXT", NULL), 80, false, NULL};
    g_autoptr(GError) usage = NULL;
    g_autoptr(GError) failure = NULL;
    FILE *full = fopen("/dev/full", "r+");

    assert_null(report__format("xml", &usage));
    assert_contains(usage->message, "'xml' is not one of text, csv, json");
    assert_non_null(full);
    assert_false(report__write(profile, &options, full, &failure));
    assert_contains(failure->message, "No space left");
    fclose(full);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(numbers_have_three_digits_or_commas),
        cmocka_unit_test(exact_figures_have_no_marks),
        cmocka_unit_test(a_shed_routine_is_marked_and_explained),
        cmocka_unit_test(an_unknown_time_is_a_question_mark),
        cmocka_unit_test(the_least_routines_are_summed_unless_all_are_asked_for),
        cmocka_unit_test(the_slowest_process_is_named_with_its_host),
        cmocka_unit_test(the_cost_limit_is_not_named_for_one_way_to_set_it),
        cmocka_unit_test(sizes_callers_and_the_tree_follow_the_routines),
        cmocka_unit_test(several_jobs_get_a_table_of_their_own),
        cmocka_unit_test(huge_counts_stay_whole_while_other_columns_go),
        cmocka_unit_test(any_profile_fits_and_cannot_steer_the_terminal),
        cmocka_unit_test(a_wrong_format_and_a_full_device_are_errors),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
