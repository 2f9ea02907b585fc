#include "timing.h"
#include "unit.h"

TEST(each_bucket_holds_what_histogram_h_says)
{
    assert_int_equal(histogram_bucket(0), 0);
    for (int i = 1; i < 64 - HISTOGRAM_SHIFT; i++) {
        uint64_t lowest = 1ULL << (HISTOGRAM_SHIFT + i - 1);
        int last = HISTOGRAM_BUCKETS - 1;

        assert_int_equal(histogram_bucket(lowest), i < last ? i : last);
        assert_int_equal(histogram_bucket(lowest - 1), i - 1 < last ? i - 1 : last);
    }
}

TEST(probe_cost_and_callees_are_taken_out)
{
    struct frame frame = {.start_ns = 1000, .cost_ns = 50, .callees_ns = 300};
    struct row row = {0};

    assert_int_equal(row_add_call(&row, &frame, CALL_RETURNED, 2100, 150), 1000);
    assert_int_equal(row.total_ns, 1000);
    assert_int_equal(row.self_ns, 700);
    assert_int_equal(row.correction_ns, 100);
    assert_int_equal(row.min_ns, 1000);
    assert_int_equal(row.histogram[3], 1);
}

TEST(a_correction_that_is_too_large_leaves_the_callees)
{
    struct frame frame = {.start_ns = 1000, .callees_ns = 300};
    struct row row = {0};

    assert_int_equal(row_add_call(&row, &frame, CALL_RETURNED, 1500, 900), 300);
    assert_int_equal(row.self_ns, 0);
}

TEST(recursion_counts_once_in_the_total)
{
    struct frame inner = {.start_ns = 200, .flags = FRAME_RECURSIVE}, outer = {.start_ns = 100};
    struct row row = {0};

    outer.callees_ns = row_add_call(&row, &inner, CALL_RETURNED, 500, 0);
    row_add_call(&row, &outer, CALL_RETURNED, 1100, 0);
    assert_int_equal(row.total_ns, 1000);
    assert_int_equal(row.self_ns, 1000);
    assert_int_equal(row.timed_calls, 2);
}

TEST(an_unfinished_call_has_no_duration_of_its_own)
{
    struct frame frame = {.start_ns = 100};
    struct row row = {0};

    row_add_call(&row, &frame, CALL_IN_PROGRESS, 600, 0);
    row_add_call(&row, &frame, CALL_ABANDONED, 9000, 0);
    assert_int_equal(row.total_ns, 500);
    assert_int_equal(row.in_progress, 1);
    assert_int_equal(row.missed_calls, 1);
    assert_int_equal(row.timed_calls, 0);
}

TEST(a_call_ends_at_the_first_cut_after_its_start)
{
    __u64 end_ns = 900;

    assert_int_equal(cut_call(0, 0, CALL_ABANDONED, &end_ns), CALL_ABANDONED);
    assert_int_equal(end_ns, 900);
    assert_int_equal(cut_call(0, 400, CALL_ABANDONED, &end_ns), CALL_CUT);
    assert_int_equal(end_ns, 400);
    assert_int_equal(cut_call(200, 400, CALL_IN_PROGRESS, &end_ns), CALL_CUT);
    assert_int_equal(end_ns, 200);
    assert_int_equal(cut_call(500, 400, CALL_IN_PROGRESS, &end_ns), CALL_CUT);
    assert_int_equal(end_ns, 400);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_bucket_holds_what_histogram_h_says),
        cmocka_unit_test(probe_cost_and_callees_are_taken_out),
        cmocka_unit_test(a_correction_that_is_too_large_leaves_the_callees),
        cmocka_unit_test(recursion_counts_once_in_the_total),
        cmocka_unit_test(an_unfinished_call_has_no_duration_of_its_own),
        cmocka_unit_test(a_call_ends_at_the_first_cut_after_its_start),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
