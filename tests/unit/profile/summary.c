/* Completeness, shares, workers, balance and costs, over threads and processes. */
#include "builders.h"
#include "profile/balance.h"
#include "profile/costs.h"

static const struct library_summary *library_at(const struct summary *summary, guint place)
{
    return summary->libraries->pdata[place];
}

TEST(rows_are_sorted_by_time_and_unused_routines_have_none)
{
    AUTO_PROFILE profile = example("node1");
    struct thread *thread = add_main_thread(profile, 10);

    add_calls(thread, blas(profile, "ddot_"), 100, 10);
    thread__tally(thread, blas(profile, "dscal_"));
    add_calls(thread, blas(profile, "dgemm_"), 1, SECOND);

    AUTO_SUMMARY summary = summary__of_profile(profile);
    assert_int_equal(summary->routines->len, 2);
    assert_ptr_equal(summary->routines->pdata[0], row_of(summary, "dgemm_"));
}

TEST(a_gap_in_one_process_marks_the_sum_and_no_other_process)
{
    AUTO_PROFILE profile = example("node1");
    struct process *whole = add_process(profile, 10), *cut = add_process(profile, 20);

    add_calls(add_thread(whole, 10), blas(profile, "ddot_"), 5, 100);
    add_calls(add_thread(whole, 10), blas(profile, "dgemm_"), 1, SECOND);
    shed(cut, blas(profile, "ddot_"), false);

    AUTO_SUMMARY summary = summary__of_profile(profile);
    AUTO_SUMMARY of_whole = summary__of_process(summary, whole);
    assert_false(row_of(summary, "ddot_")->complete);
    assert_int_equal(row_of(summary, "ddot_")->total.quality, QUALITY_LOWER_BOUND);
    assert_true(row_of(summary, "dgemm_")->complete);
    assert_int_equal(row_of(summary, "dgemm_")->total.quality, QUALITY_EXACT);
    assert_int_equal(summary->inside.quality, QUALITY_LOWER_BOUND);
    assert_int_equal(summary->outside.quality, QUALITY_UPPER_BOUND);
    assert_true(row_of(of_whole, "ddot_")->complete);
    assert_int_equal(of_whole->outside.quality, QUALITY_EXACT);
}

TEST(a_gap_covers_its_library_or_all)
{
    AUTO_PROFILE profile = example("node1");
    struct process *process = add_process(profile, 10);
    struct gap gap = {profile__library(profile, BLAS), PROFILE_NONE, GAP_LATE, true, 0, 1};

    add_calls(add_thread(process, 10), blas(profile, "ddot_"), 5, 100);
    add_calls(add_thread(process, 10), routine_in(profile, LAPACK, "dgesv_"), 1, SECOND);
    process__add_gap(process, &gap);

    AUTO_SUMMARY one = summary__of_profile(profile);
    assert_int_equal(row_of(one, "ddot_")->total.quality, QUALITY_ESTIMATE);
    assert_true(row_of(one, "dgesv_")->complete);
    gap.library = PROFILE_NONE;
    process__add_gap(process, &gap);

    AUTO_SUMMARY all = summary__of_profile(profile);
    assert_false(row_of(all, "dgesv_")->complete);
}

TEST(a_gap_that_left_no_row_still_marks_the_library)
{
    AUTO_PROFILE profile = example("node1");
    struct process *process = add_process(profile, 10);

    add_calls(add_thread(process, 10), blas(profile, "dgemm_"), 1, SECOND);
    shed(process, blas(profile, "ddot_"), true);

    AUTO_SUMMARY summary = summary__of_profile(profile);
    assert_int_equal(library_at(summary, 0)->time.quality, QUALITY_ESTIMATE);
    assert_int_equal(summary->outside.quality, QUALITY_ESTIMATE);
}

TEST(library_times_and_the_rest_add_up_to_the_run)
{
    AUTO_PROFILE profile = example("node1");
    struct process *process = add_process(profile, 10);
    struct thread *thread = add_thread(process, 10);

    add_calls(thread, routine_in(profile, LAPACK, "dgesv_"), 1, 4 * SECOND)->self_ns = SECOND;
    add_calls(thread, blas(profile, "dgemm_"), 3, SECOND)->library_calls = 2;
    add_thread(process, 11); /* never in a library, so no part of the run */

    AUTO_SUMMARY summary = summary__of_profile(profile);
    assert_int_equal(summary->run_ns, 10 * SECOND);
    assert_string_equal(library_at(summary, 0)->path, BLAS);
    assert_int_equal(library_at(summary, 0)->time.ns, 3 * SECOND);
    assert_int_equal(library_at(summary, 1)->time.ns, SECOND);
    assert_int_equal(summary->outside.ns, 6 * SECOND);
    assert_int_equal(row_of(summary, "dgemm_")->program_calls, 1);
}

TEST(workers_count_in_totals_and_not_in_shares)
{
    AUTO_PROFILE profile = example("node1");
    struct process *process = add_process(profile, 10);
    struct thread *worker = add_thread(process, 11);

    worker->worker = true;
    add_calls(add_thread(process, 10), blas(profile, "dgemm_"), 1, 2 * SECOND);
    add_calls(worker, blas(profile, "dgemm_"), 1, SECOND);
    sampled__add(thread__untied(worker, 0), 3 * SECOND);

    AUTO_SUMMARY summary = summary__of_profile(profile);
    assert_int_equal(summary->workers, 1);
    assert_int_equal(summary->run_ns, 10 * SECOND);
    assert_int_equal(row_of(summary, "dgemm_")->total.ns, 3 * SECOND);
    assert_int_equal(row_of(summary, "dgemm_")->run_total.ns, 2 * SECOND);
    assert_int_equal(library_at(summary, 0)->time.ns, 2 * SECOND);
    assert_int_equal(library_at(summary, 0)->workers.ns, 4 * SECOND);
    assert_int_equal(library_at(summary, 0)->workers.quality, QUALITY_ESTIMATE);
}

TEST(without_sampling_the_workers_time_is_unknown)
{
    AUTO_PROFILE profile = example("node1");

    first_run(profile)->sample_ns = 0;
    add_calls(add_main_thread(profile, 10), blas(profile, "dgemm_"), 1, SECOND);

    AUTO_SUMMARY summary = summary__of_profile(profile);
    assert_int_equal(library_at(summary, 0)->workers.quality, QUALITY_UNKNOWN);
}

TEST(a_first_thread_in_one_long_call_stands_for_the_run)
{
    AUTO_PROFILE profile = example("node1");
    struct thread *thread = add_main_thread(profile, 10);

    thread->worker = true;
    sampled__add(thread__untied(thread, profile__library(profile, BLAS)), 9 * SECOND);

    AUTO_SUMMARY summary = summary__of_profile(profile);
    assert_int_equal(summary->workers, 0);
    assert_int_equal(library_at(summary, 0)->untied.ns, 9 * SECOND);
    assert_int_equal(summary->outside.ns, SECOND);
}

TEST(folded_threads_have_no_known_extremes)
{
    AUTO_PROFILE profile = example("node1");
    struct process *process = add_process(profile, 10);

    for (int tid = 11; tid <= 12; tid++) {
        add_calls(add_thread(process, tid), blas(profile, "ddot_"), 1, 100);
        process__fold_thread(process, process__thread(process, tid));
    }

    AUTO_SUMMARY summary = summary__of_profile(profile);
    assert_int_equal(row_of(summary, "ddot_")->total.quality, QUALITY_EXACT);
    assert_int_equal(row_of(summary, "ddot_")->thread_max.quality, QUALITY_UNKNOWN);
}

TEST(balance_counts_idle_ranks_and_no_launcher)
{
    AUTO_PROFILE profile = example("node1");

    add_main_thread(profile, 5);
    add_calls(add_main_thread(profile, 10), blas(profile, "dgemm_"), 1, SECOND);
    add_calls(add_main_thread(profile, 20), blas(profile, "dgemm_"), 5, SECOND);
    add_process(profile, 30)->rank = 2;

    AUTO_SUMMARY summary = summary__of_profile(profile);
    struct balance *balance = balance__new(summary, 1);
    assert_int_equal(balance->processes, 3);
    assert_int_equal(balance->routines[0].min.ns, 0);
    assert_int_equal(balance->routines[0].mean.ns, 2 * SECOND);
    assert_int_equal(balance->routines[0].max.ns, 5 * SECOND);
    assert_int_equal(balance->routines[0].slowest->pid, 20);
    balance__free(balance);
}

TEST(the_cost_of_exact_figures_follows_from_the_mean_call)
{
    AUTO_PROFILE profile = example("node1");
    struct process *process = add_process(profile, 10);
    uint32_t ddot = blas(profile, "ddot_");

    /* 100 ms of calls of 1 us are 100,000 calls, at 2 us each. */
    add_samples(add_calls(add_thread(process, 10), ddot, 10, MICROSECOND), 100);
    shed(process, ddot, true);

    AUTO_SUMMARY summary = summary__of_profile(profile);
    assert_int_equal(costs__of_exact(summary).ns, 200 * MILLISECOND);
    assert_int_equal(costs__of_exact(summary).quality, QUALITY_ESTIMATE);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(rows_are_sorted_by_time_and_unused_routines_have_none),
        cmocka_unit_test(a_gap_in_one_process_marks_the_sum_and_no_other_process),
        cmocka_unit_test(a_gap_covers_its_library_or_all),
        cmocka_unit_test(a_gap_that_left_no_row_still_marks_the_library),
        cmocka_unit_test(library_times_and_the_rest_add_up_to_the_run),
        cmocka_unit_test(workers_count_in_totals_and_not_in_shares),
        cmocka_unit_test(without_sampling_the_workers_time_is_unknown),
        cmocka_unit_test(a_first_thread_in_one_long_call_stands_for_the_run),
        cmocka_unit_test(folded_threads_have_no_known_extremes),
        cmocka_unit_test(balance_counts_idle_ranks_and_no_launcher),
        cmocka_unit_test(the_cost_of_exact_figures_follows_from_the_mean_call),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
