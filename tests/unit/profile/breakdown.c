/* Flops, shapes, callers and the timeline, against figures worked out by hand. */
#include "profile/breakdown.h"
#include "detailed.h"
#include "profile/timeline.h"

#define assert_measure(measure, expected_value, expected_quality)                                  \
    assert_true((measure).value == (expected_value) && (measure).quality == (expected_quality))

static struct process *first_process(const struct profile *profile)
{
    return profile->processes->pdata[0];
}

TEST(nested_flops_count_once_in_the_total)
{
    AUTO_PROFILE profile = factorization();
    AUTO_SUMMARY summary = summary__of_profile(profile);

    assert_measure(work__of_routine(row_of(summary, "dgemm_")).flops, 6e9, QUALITY_EXACT);
    assert_measure(work__of_routine(row_of(summary, "dgemm_")).gflops, 2, QUALITY_EXACT);
    assert_measure(work__of_profile(summary).flops, 10e9, QUALITY_EXACT);
    assert_measure(work__of_profile(summary).gflops, 1, QUALITY_EXACT);
}

TEST(flops_are_a_bound_after_shedding_and_unknown_without_sizes)
{
    AUTO_PROFILE profile = factorization();

    shed(first_process(profile), blas(profile, "dgemm_"), true);
    add_calls(process__thread(first_process(profile), 10), blas(profile, "mine"), 1, SECOND);

    AUTO_SUMMARY summary = summary__of_profile(profile);
    assert_measure(work__of_routine(row_of(summary, "dgemm_")).flops, 6e9, QUALITY_LOWER_BOUND);
    assert_measure(work__of_routine(row_of(summary, "dgemm_")).gflops, 2, QUALITY_ESTIMATE);
    assert_int_equal(work__of_routine(row_of(summary, "mine")).flops.quality, QUALITY_UNKNOWN);
    assert_measure(work__of_profile(summary).gflops, 1, QUALITY_LOWER_BOUND);
}

TEST(an_unsized_call_spoils_the_total_only_if_the_program_made_it)
{
    AUTO_PROFILE profile = factorization();
    struct tally *tally =
        add_calls(process__thread(first_process(profile), 10), blas(profile, "dlaswp_"), 1, SECOND);
    AUTO_SUMMARY by_program = summary__of_profile(profile);

    tally->library_calls = 1;

    AUTO_SUMMARY by_library = summary__of_profile(profile);
    assert_measure(work__flops(by_program), 10e9, QUALITY_LOWER_BOUND);
    assert_measure(work__flops(by_library), 10e9, QUALITY_EXACT);
}

/* One call of 1 ms at each size from `from` up to `to`, and one of 1 s at size 100. */
static struct profile *with_sizes(const char *host, uint64_t from, uint64_t to)
{
    struct profile *profile = example(host);
    struct thread *thread = add_main_thread(profile, 10);
    uint32_t dgemm = blas(profile, "dgemm_");

    for (uint64_t size = from; size < to; size++)
        add_shape(first_process(profile), dgemm, size, 1, MILLISECOND);
    add_shape(first_process(profile), dgemm, 100, 1, SECOND);
    add_calls(thread, dgemm, to - from, MILLISECOND);
    add_calls(thread, dgemm, 1, SECOND);
    return profile;
}

static void assert_shape(const GArray *shapes, guint place, const char *text, uint64_t calls,
                         bool complete)
{
    const struct shape_summary *shape = &g_array_index(shapes, struct shape_summary, place);
    g_autofree char *described = shape__describe(&shape->shape);

    assert_contains(described, text);
    assert_int_equal(shape->shape.calls, calls);
    assert_int_equal(shape->complete, complete);
}

TEST(shapes_are_exact_while_few_and_bucketed_once_merging_makes_them_many)
{
    AUTO_PROFILE profile = with_sizes("node1", 16, 40);
    AUTO_SUMMARY alone = summary__of_profile(profile);
    g_autoptr(GArray) few = shapes__of_profile(alone);

    assert_int_equal(few->len, 25);
    profile__merge(profile, with_sizes("node2", 40, 64));

    AUTO_SUMMARY merged = summary__of_profile(profile);
    g_autoptr(GArray) many = shapes__of_profile(merged);
    assert_int_equal(many->len, 3);
    assert_shape(many, 0, "m=100 n=100 k=100 transa=N transb=T", 2, true);
    assert_shape(many, 1, "m=32-63 n=32-63 k=32-63", 32, true);
    assert_shape(many, 2, "m=16-31 n=16-31 k=16-31", 16, true);
}

TEST(a_shape_is_a_bound_if_another_thread_may_have_bucketed_it)
{
    AUTO_PROFILE profile = with_sizes("node1", 0, 0);
    struct process *other = add_process(profile, 20);
    struct shape bucket = {blas(profile, "dgemm_"),
                           SHAPE_BUCKETED,
                           "m n k",
                           "transa=N transb=T",
                           {64, 64, 64},
                           1,
                           1,
                           5,
                           0,
                           0};

    add_calls(add_thread(other, 20), bucket.routine, 1, 5);
    process__add_detail(other, DETAIL_SHAPE, &bucket);

    AUTO_SUMMARY summary = summary__of_profile(profile);
    g_autoptr(GArray) shapes = shapes__of_profile(summary);
    assert_shape(shapes, 0, "m=100 ", 1, false);
}

/* As "0dgetrf_ 1dgemm_ ", with each row's depth. The caller owns the result. */
static char *outline(const struct profile *profile)
{
    AUTO_SUMMARY summary = summary__of_profile(profile);
    struct calls *calls = calls__of_profile(summary);
    GString *text = g_string_new(NULL);

    for (guint i = 0; i < calls->tree->len; i++) {
        const struct call_edge *edge = &g_array_index(calls->tree, struct call_edge, i);

        g_string_append_printf(text, "%u%s%s ", edge->depth, edge->part.row->routine->name,
                               edge->repeated ? "*" : "");
    }
    calls__free(calls);
    return g_string_free(text, FALSE);
}

TEST(callees_go_below_the_longest_appearance_and_recursion_ends)
{
    AUTO_PROFILE profile = factorization();
    struct process *process = first_process(profile);
    uint32_t dgetrf = routine_in(profile, LAPACK, "dgetrf_"),
             dsyev = routine_in(profile, LAPACK, "dsyev_");

    add_calls(process__thread(process, 10), dsyev, 1, 5 * SECOND);
    add_site(process, dsyev, PROFILE_NONE, 0, 1, 5 * SECOND);
    add_site(process, dgetrf, dsyev, 0, 1, MILLISECOND);
    add_site(process, dgetrf, dgetrf, 0, 1, MILLISECOND);

    g_autofree char *tree = outline(profile);
    assert_string_equal(tree, "0dsyev_ 1dgetrf_* 0dgetrf_ 1dgemm_ 1dgetrf_* 0dgemm_ ");
}

TEST(addresses_on_one_line_are_one_caller)
{
    AUTO_PROFILE profile = factorization();
    struct place twin = *(struct place *)profile->places->pdata[0];
    uint32_t dgetrf = routine_in(profile, LAPACK, "dgetrf_");

    twin.offset += 64;
    add_calls(process__thread(first_process(profile), 10), dgetrf, 1, SECOND);
    add_site(first_process(profile), dgetrf, PROFILE_NONE, profile__place(profile, &twin), 1,
             SECOND);

    AUTO_SUMMARY summary = summary__of_profile(profile);
    struct breakdown *breakdown = breakdown__new(summary);
    const struct caller_summary *caller = breakdown->parts[dgetrf].callers->data;
    assert_null(breakdown->parts[dgetrf].callers->next);
    assert_true(caller->part.calls == 2 && caller->part.complete);
    assert_true(caller->part.time.ns == 5 * SECOND && caller->part.time.quality == QUALITY_EXACT);
    breakdown__free(breakdown);
}

/* Half of each of its 10 s is in BLAS. */
static struct profile *with_slices(const char *host, int64_t later_s)
{
    struct profile *profile = example(host);

    first_run(profile)->started += later_s;
    for (uint64_t i = 0; i < 10; i++)
        g_array_append_vals(
            first_run(profile)->slices,
            &(struct slice){profile__library(profile, BLAS), i * SECOND, SECOND, SECOND / 2, false},
            1);
    return profile;
}

TEST(runs_are_lined_up_by_the_clock_without_the_pauses_between)
{
    AUTO_PROFILE profile = with_slices("node1", 0);

    profile__merge(profile, with_slices("node2", 5));
    profile__merge(profile, with_slices("node3", 1000));

    struct timeline *timeline = timeline__new(profile, 5);
    const struct timeline_row *row = timeline->rows->pdata[0];
    const uint64_t half = 5 * SECOND / 2, expected[] = {half, 2 * half, half, half, half};
    assert_int_equal(timeline->step_ns, 5 * SECOND);
    assert_memory_equal(row->ns, expected, sizeof(expected));
    assert_false(row->estimated[1]);
    timeline__free(timeline);
}

TEST(a_slice_that_is_shared_out_is_an_estimate_and_loses_nothing)
{
    AUTO_PROFILE profile = with_slices("node1", 0);
    struct timeline *timeline = timeline__new(profile, 3);
    const struct timeline_row *row = timeline->rows->pdata[0];

    assert_int_equal(row->ns[0] + row->ns[1] + row->ns[2], 5 * SECOND);
    assert_true(row->estimated[0]);
    timeline__free(timeline);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(nested_flops_count_once_in_the_total),
        cmocka_unit_test(flops_are_a_bound_after_shedding_and_unknown_without_sizes),
        cmocka_unit_test(an_unsized_call_spoils_the_total_only_if_the_program_made_it),
        cmocka_unit_test(shapes_are_exact_while_few_and_bucketed_once_merging_makes_them_many),
        cmocka_unit_test(a_shape_is_a_bound_if_another_thread_may_have_bucketed_it),
        cmocka_unit_test(callees_go_below_the_longest_appearance_and_recursion_ends),
        cmocka_unit_test(addresses_on_one_line_are_one_caller),
        cmocka_unit_test(runs_are_lined_up_by_the_clock_without_the_pauses_between),
        cmocka_unit_test(a_slice_that_is_shared_out_is_an_estimate_and_loses_nothing),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
