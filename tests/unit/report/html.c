#include "profile/seeded.h"
#include "report/print.h"
#include "report/showcase.h"
#include "web/parsed.h"

/* The caller owns the result. */
static char *read_page(const struct profile *profile)
{
    g_autofree char *page = print(profile, "html");

    *strstr(page, "<footer>") = '\0';
    return text_of(strstr(page, "<main>"));
}

TEST(an_exact_profile_says_so_and_has_no_empty_sections)
{
    AUTO_PROFILE profile = example("node1");

    add_calls(add_main_thread(profile, 7), blas(profile, "dgemm_"), 4, SECOND);

    g_autofree char *text = read_page(profile), *page = print(profile, "html");
    assert_has(
        text, "40.0% of the run was spent in the profiled libraries. dgemm_ took the most: 40.0%.");
    assert_has(text, "Exact. Every call was counted and timed.");
    assert_has(text, "outside these 60.0% 6.00 s");
    assert_has(page, "Overview</a><a href=\"#routines\">Routines</a><a href=\"#caveats\">");
}

TEST(the_verdict_follows_the_least_sure_figure)
{
    AUTO_PROFILE profile = example("node1");
    struct process *process = add_process(profile, 7);
    struct tally *tally = add_calls(add_thread(process, 7), blas(profile, "ddot_"), 1, SECOND);

    add_samples(tally, 100);
    shed(process, tally->routine, true);

    g_autofree char *estimate = read_page(profile);
    assert_has(estimate, "~11.0% of the run");
    assert_has(estimate, "An estimate. The time in the libraries is good to about ±\u00a020 ms.");
    assert_has(estimate, "Shed|Detached to stay within the budget: ddot_ at 1.00 s.");
    assert_has(estimate, "|ddot_|shed|1.00 s|2.00 s|1|from samples\n");

    tally->missed_calls = 1;

    g_autofree char *bound = read_page(profile);
    assert_has(bound, "≥11.0% of the run");
    assert_has(bound, "A lower bound.");
    assert_has(bound, "outside these ≤89.0%");
}

TEST(a_profile_without_calls_claims_no_figures)
{
    AUTO_PROFILE profile = profile__new();
    g_autofree char *text = read_page(profile);

    assert_has(text, "No call of a target was recorded.");
    assert_has(text, "Observed?");
    assert_null(strstr(text, "Exact."));
}

TEST(routines_shapes_and_callers_have_their_figures_and_marks)
{
    AUTO_PROFILE profile = showcase(2, "");
    g_autofree char *text = read_page(profile);

    assert_has(text, "|dgemm_|25.7%|5.15 s||5.15 s|80|0|200 µs|273 ms|150 GFLOP|29.1\n");
    assert_has(text, "|ddot_|~4.5%|~901 ms|60.0 ms|~901 ms|≥5,000|≥5,000|≤200 ns|≥200 ns|?|?\n");
    assert_has(text, "|dnrm2_|≥3.0%|≥600 ms||≥600 ms|30|");
    assert_has(text, "|dsyev_|?|?||?|2|2|?|?|?|?\n");
    assert_has(text, "|dgemm_|m=1600 n=1600 k=1600|4.37 s|16|131 GFLOP|30.0\n");
    assert_has(text, "|m=100 n=100 k=100, 3.20 ms, GFLOP/s: 10.0");
    assert_has(text, "|131 µs to 262 µs: 16|");
    assert_has(text, "|128 ns to 256 ns: ≥5,000");
    assert_has(text, "|dgetrf_|6.15 s|2\n|dgemm_|5.15 s|80\n");
    assert_has(text, "|dgemm_|solve|solver.f90:100|5.15 s|80\n");
    assert_has(text, "|MPI_Allreduce|1.00 s|2.00 s|3.00 s|1.50|rank 1\n");
    assert_has(text, "rank 0, tid 99 (worker)~1.00 s");
}

TEST(mpi_has_ranks_calls_regions_sizes_and_pairs)
{
    AUTO_PROFILE profile = showcase(4, "");
    g_autofree char *text = read_page(profile);

    assert_has(text, "|rank 0: 15.1%|rank 1: 35.1%|rank 2: 15.1%|");
    assert_has(text, "|MPI_Allreduce, rank 1: 3.00 s|");
    assert_has(text, "|MPI_Send|5.1%|2.04 s|1,200|403 MiB|510 ms|510 ms|510 ms|0\n");
    assert_has(text, "|halo|400|2.00 s|25.5%|2.04 s|1,200|403 MiB|MPI_Send 2.04 s\n");
    assert_has(text, "|4 KiB to under 8 KiB: 800|");
    assert_has(text, "|MPI_Send, under 8 KiB: 66.7%|");
    assert_has(text, "|0 → 1: 100 MiB|0 → 2: 800 KiB|1 → 2: 100 MiB|");
    assert_has(text, "|0 → 1: 100|0 → 2: 200|");
    assert_has(text, "|0 → 1: 500 ms|0 → 2: 10.0 ms|");
    assert_null(strstr(text, "Warning."));
}

TEST(a_missing_rank_is_warned_of_and_is_not_shown_as_idle)
{
    AUTO_PROFILE profile = showcase(4, "");

    g_ptr_array_remove_index(profile->processes, 2);

    g_autofree char *text = read_page(profile);
    assert_has(text, "Warning.");
    assert_has(text, "|rank 2: ?");
    assert_has(text, "|1 → 3: 800 KiB|2 → 0: ?|2 → 1: ?|2 → 2: ?|2 → 3: ?|3 → 0: 100 MiB|");
}

TEST(thousands_of_ranks_and_routines_make_a_small_page_that_says_what_it_left_out)
{
    AUTO_PROFILE profile = showcase(4096, "");
    struct thread *thread = process__thread(profile->processes->pdata[0], 1000);
    g_autofree char *long_name = g_strnfill(400, 'x');

    for (int i = 0; i < 3000; i++) {
        g_autofree char *name = g_strdup_printf("%s%d", long_name, i);

        add_calls(thread, blas(profile, name), 1, MICROSECOND);
    }

    g_autofree char *page = print(profile, "html");
    assert_in_range(strlen(page), 0, 1500000);
    assert_has(page, "The page holds 1,000 of 3,007 routines");
    assert_has(page, "the most in all is 35.1%, in rank 1)");
    assert_has(page, "The first 64 ranks");
}

TEST(any_profile_makes_a_sound_page)
{
    for (guint32 seed = 0; seed < 60; seed++) {
        AUTO_PROFILE profile = any_profile(seed, seed % 2 ? 63 : 30);
        g_autofree char *text = read_page(profile);

        assert_has(text, "Probes and samples: about");
    }
}

TEST(a_long_call_tree_keeps_what_is_above_its_long_entries)
{
    struct showcase parts = {.profile = example("node1"), .suffix = ""};
    AUTO_PROFILE profile = parts.profile;
    uint32_t driver = blas(profile, "driver"), brief = blas(profile, "brief");

    parts.process = add_process(profile, 7);
    parts.thread = add_thread(parts.process, 7);
    showcase_calls(&parts, driver, 1, SECOND);
    showcase_site(&parts, driver, PROFILE_NONE, 1, SECOND);
    showcase_calls(&parts, brief, 1, 1);
    showcase_site(&parts, brief, driver, 1, 1);
    for (uint64_t i = 1; i <= 60; i++) {
        g_autofree char *name = g_strdup_printf("leaf%d", (int)i);

        showcase_calls(&parts, blas(profile, name), 1, i * MICROSECOND);
        showcase_site(&parts, blas(profile, name), brief, 1, i * MICROSECOND);
    }

    g_autofree char *text = read_page(profile);
    assert_has(text, "|driver|1.00 s|1\n|brief|1 ns|1\n|leaf60|60.0 µs|1\n");
    assert_has(text, "|leaf22|22.0 µs|1\n\nThe page holds 41 of 62 entries");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_exact_profile_says_so_and_has_no_empty_sections),
        cmocka_unit_test(the_verdict_follows_the_least_sure_figure),
        cmocka_unit_test(a_profile_without_calls_claims_no_figures),
        cmocka_unit_test(routines_shapes_and_callers_have_their_figures_and_marks),
        cmocka_unit_test(a_long_call_tree_keeps_what_is_above_its_long_entries),
        cmocka_unit_test(mpi_has_ranks_calls_regions_sizes_and_pairs),
        cmocka_unit_test(a_missing_rank_is_warned_of_and_is_not_shown_as_idle),
        cmocka_unit_test(
            thousands_of_ranks_and_routines_make_a_small_page_that_says_what_it_left_out),
        cmocka_unit_test(any_profile_makes_a_sound_page),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
