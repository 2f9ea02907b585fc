/* MPI's figures, and how far each can be trusted. */
#include "profile/ranks.h"

struct both {
    struct summary *whole;
    struct mpi_summary *mpi;
};

static void free_both(struct both *both)
{
    mpi_summary__free(both->mpi);
    summary__free(both->whole);
}

/* Declares `mpi`. */
#define SUMMARIZE(profile)                                                                         \
    __attribute__((cleanup(free_both))) struct both both = {.whole =                               \
                                                                summary__of_profile(profile)};     \
    const struct mpi_summary *mpi = both.mpi = mpi_summary__new(both.whole)

#define expect_count(count, number, how)                                                           \
    do {                                                                                           \
        assert_int_equal((count).value, number);                                                   \
        assert_int_equal((count).quality, how);                                                    \
    } while (0)

static const struct mpi_call_summary *call_of(const struct mpi_totals *totals, const char *name)
{
    for (guint i = 0; i < totals->by_call->len; i++)
        if (g_str_equal(((struct mpi_call_summary *)totals->by_call->pdata[i])->name, name))
            return totals->by_call->pdata[i];
    g_error("there is no row for %s", name);
}

static const struct mpi_pair_summary *pair_at(const struct mpi_summary *mpi, guint index)
{
    assert_true(index < mpi->pairs->len);
    return &g_array_index(mpi->pairs, struct mpi_pair_summary, index);
}

static const struct mpi_size_summary *size_at(const GArray *sizes, guint index)
{
    assert_true(index < sizes->len);
    return &g_array_index(sizes, struct mpi_size_summary, index);
}

static void expect_note(const struct mpi_summary *mpi, const char *part)
{
    assert_int_equal(mpi->notes->len, 1);
    assert_contains(mpi->notes->pdata[0], part);
}

TEST(there_is_none_without_mpi)
{
    AUTO_PROFILE profile = example("a");

    add_calls(add_main_thread(profile, 1), blas(profile, "dgemm_"), 1, SECOND);
    SUMMARIZE(profile);
    assert_null(mpi);
}

TEST(a_ring_adds_up_without_its_launcher)
{
    AUTO_PROFILE profile = ring("b", 2, 3, 4);

    profile__merge(profile, ring("a", 0, 1, 4));
    add_main_thread(profile, 1);
    process_at(profile, 4)->wall_ns = 100 * SECOND;
    SUMMARIZE(profile);

    const struct mpi_totals *totals = &mpi->totals;
    assert_int_equal(mpi->ranks->len, 4);
    assert_int_equal(totals->span_ns, 32 * SECOND);
    assert_int_equal(totals->traffic.time.ns, 1800 * MILLISECOND); /* without MPI_Init */
    assert_int_equal(totals->traffic.time.quality, QUALITY_EXACT);
    expect_count(totals->traffic.calls, 1804, QUALITY_EXACT);
    expect_count(totals->traffic.bytes, 1000000, QUALITY_EXACT);
    assert_true(totals->time_ns.min == 0.3e9 && totals->time_ns.max == 0.6e9);
    assert_true(totals->time_ns.min_rank == 0 && totals->time_ns.max_rank == 3);
    assert_float_equal(totals->share.max, 0.075, 1e-6);
    assert_true(mpi->numerical_ns.mean == 3e9 && mpi->flops.total == 64e9);
    assert_true(mpi->memory_bytes.total == 4.0 * (1 << 30));
    assert_false(call_of(totals, "MPI_Barrier")->moves_data);
    assert_int_equal(mpi->pairs->len, 4);
    for (int rank = 0; rank < 4; rank++) {
        assert_true(pair_at(mpi, rank)->from == rank && pair_at(mpi, rank)->to == (rank + 1) % 4);
        expect_count(pair_at(mpi, rank)->traffic.bytes, 100000 * (rank + 1ULL), QUALITY_EXACT);
    }
    assert_true(mpi->pairs_complete);
    assert_int_equal(mpi->notes->len + mpi->warnings->len, 0);
}

TEST(sizes_keep_their_buckets)
{
    static const uint64_t bytes[] = {1000, 0, 7, 900, 512, 1024};
    AUTO_PROFILE profile = mpi_example("a");
    struct process *process = add_rank(profile, 0, 1);

    for (size_t i = 0; i < G_N_ELEMENTS(bytes); i++)
        add_sends(profile, process, 0, 1, bytes[i]);
    SUMMARIZE(profile);

    g_autoptr(GArray) octaves = mpi_sizes__by_octave(mpi->sizes);
    assert_int_equal(mpi->sizes->len, 5);
    assert_int_equal(size_at(mpi->sizes, 3)->bytes, 896);
    expect_count(size_at(mpi->sizes, 3)->traffic.bytes, 1900, QUALITY_EXACT);
    assert_int_equal(mpi_size__end(896), 1023);
    assert_int_equal(mpi_size__end(7), 7);
    assert_int_equal(octaves->len, 4);
    assert_int_equal(size_at(octaves, 2)->bytes, 512);
    expect_count(size_at(octaves, 2)->traffic.calls, 3, QUALITY_EXACT);
}

TEST(a_shed_send_makes_lower_bounds_of_that_rank)
{
    AUTO_PROFILE profile = ring("a", 0, 1, 2);

    shed(process_at(profile, 1), mpi_routine(profile, "MPI_Send"), true);
    SUMMARIZE(profile);
    expect_count(pair_at(mpi, 0)->traffic.calls, 100, QUALITY_EXACT);
    expect_count(pair_at(mpi, 1)->traffic.calls, 200, QUALITY_LOWER_BOUND);
    assert_int_equal(pair_at(mpi, 1)->traffic.time.quality, QUALITY_LOWER_BOUND);
    expect_count(mpi->totals.traffic.bytes, 300000, QUALITY_LOWER_BOUND);
    expect_count(size_at(mpi->sizes, 0)->traffic.calls, 300, QUALITY_LOWER_BOUND);
    expect_count(call_of(&mpi->totals, "MPI_Barrier")->traffic.calls, 400, QUALITY_EXACT);
    assert_int_equal(mpi->totals.traffic.time.quality, QUALITY_ESTIMATE);
    assert_false(mpi->pairs_complete);
    expect_note(mpi, "calls of MPI_Send were not counted");
}

TEST(a_gap_counts_where_no_call_was_seen)
{
    AUTO_PROFILE profile = ring("a", 0, 0, 2);

    shed(add_rank(profile, 1, 2), mpi_routine(profile, "MPI_Send"), false);
    SUMMARIZE(profile);

    const struct mpi_call_summary *send = call_of(&mpi->totals, "MPI_Send");
    expect_count(send->traffic.calls, 100, QUALITY_LOWER_BOUND);
    assert_int_equal(send->traffic.time.quality, QUALITY_LOWER_BOUND);
    assert_int_equal(mpi->totals.share.quality, QUALITY_LOWER_BOUND);
    expect_count(mpi->sent.calls, 100, QUALITY_LOWER_BOUND);
    assert_false(mpi->pairs_complete);
}

TEST(shed_polling_and_blas_leave_the_traffic_exact)
{
    AUTO_PROFILE profile = ring("a", 0, 1, 2);

    add_dataless(profile, process_at(profile, 0), "MPI_Test", 5);
    shed(process_at(profile, 0), mpi_routine(profile, "MPI_Test"), true);
    shed(process_at(profile, 1), mpi_routine(profile, "MPI_Test"), true);
    shed(process_at(profile, 1), blas(profile, "dgemm_"), false);
    SUMMARIZE(profile);
    assert_true(mpi->pairs_complete);
    expect_count(mpi->totals.traffic.bytes, 300000, QUALITY_EXACT);
    expect_count(size_at(mpi->sizes, 0)->traffic.calls, 300, QUALITY_EXACT);
    assert_int_equal(mpi->totals.traffic.calls.quality, QUALITY_LOWER_BOUND);
    assert_int_equal(mpi->totals.traffic.time.quality, QUALITY_ESTIMATE);
    assert_int_equal(mpi->flops.quality, QUALITY_LOWER_BOUND);
}

TEST(an_unknown_receiver_may_be_any)
{
    AUTO_PROFILE profile = ring("a", 0, 1, 2);

    add_sends(profile, process_at(profile, 0), PARTNER_UNKNOWN, 5, 8);
    SUMMARIZE(profile);
    expect_count(pair_at(mpi, 0)->traffic.calls, 100, QUALITY_LOWER_BOUND);
    expect_count(pair_at(mpi, 1)->traffic.calls, 200, QUALITY_EXACT);
    expect_count(mpi->unpaired.bytes, 40, QUALITY_EXACT);
    expect_count(mpi->sent.calls, 305, QUALITY_EXACT);
    expect_note(mpi, "For 5 of the messages");
}

TEST(unknown_sizes_are_not_zero)
{
    AUTO_PROFILE profile = ring("a", 0, 0, 1);

    add_entry(process_at(profile, 0),
              (struct mpi_entry){mpi_routine(profile, "MPI_Bcast"), PROFILE_NONE, 0,
                                 MPI_SIZE_UNKNOWN, .calls = 9});
    SUMMARIZE(profile);
    expect_count(call_of(&mpi->totals, "MPI_Bcast")->traffic.bytes, 0, QUALITY_UNKNOWN);
    expect_count(call_of(&mpi->totals, "MPI_Send")->traffic.bytes, 100000, QUALITY_EXACT);
    expect_count(mpi->totals.traffic.bytes, 100000, QUALITY_LOWER_BOUND);
    expect_count(mpi->unsized.calls, 9, QUALITY_EXACT);
    expect_note(mpi, "For 9 of the calls the size is unknown");
}

TEST(an_unknown_receive_is_no_larger_than_its_buffer)
{
    AUTO_PROFILE profile = ring("a", 0, 0, 1);
    struct process *process = process_at(profile, 0);

    add_sends(profile, process, 0, 3, 120);
    add_entry(process, (struct mpi_entry){mpi_routine(profile, "MPI_Irecv"), PROFILE_NONE, 0,
                                          MPI_SIZE_UNKNOWN, .bucket = 64, .calls = 9});
    shed(process, mpi_routine(profile, "MPI_Test"), true);
    SUMMARIZE(profile);
    expect_count(size_at(mpi->sizes, 0)->traffic.calls, 3, QUALITY_LOWER_BOUND);
    expect_count(size_at(mpi->sizes, 1)->traffic.calls, 100, QUALITY_EXACT);
    expect_note(mpi, "a shed test or wait completes");
}

TEST(a_rank_without_calls_counts_once_and_only_beside_others)
{
    AUTO_PROFILE profile = ring("a", 0, 0, 2);

    for (int i = 0; i < 4; i++) {
        add_main_thread(profile, 500 + i);

        struct process *silent = process_at(profile, 1 + i);
        silent->rank = i > 0;
        silent->wall_ns = process_at(profile, 0)->wall_ns;
        silent->mpi.library = g_strdup("MPICH");
        silent->mpi.world = g_strdup(i == 1 ? "other" : process_at(profile, 0)->mpi.world);
        set_text(&silent->job, process_at(profile, 0)->job);
    }
    SUMMARIZE(profile);
    assert_int_equal(mpi->launches->len, 1);
    assert_int_equal(mpi->ranks->len, 2);
    assert_int_equal(g_array_index(mpi->ranks, struct mpi_rank_summary, 1).process->pid, 502);
    assert_int_equal(mpi->warnings->len, 0);
}

TEST(overflow_spares_the_totals)
{
    AUTO_PROFILE profile = ring("a", 0, 0, 1);
    struct process *process = process_at(profile, 0);

    add_sends_in(profile, process, add_region(profile, process, "halo", SECOND), 0, 10, 8);
    add_entry(process, (struct mpi_entry){mpi_routine(profile, "MPI_Send"), PROFILE_NONE,
                                          PARTNER_NONE, MPI_SIZE_OVERFLOW, .calls = 4, .bytes = 5});
    SUMMARIZE(profile);

    const struct mpi_region_summary *halo = mpi->regions->pdata[0];
    expect_count(mpi->totals.traffic.bytes, 100100, QUALITY_EXACT);
    expect_count(mpi->overflow.bytes, 20, QUALITY_EXACT);
    expect_count(size_at(mpi->sizes, 0)->traffic.calls, 10, QUALITY_LOWER_BOUND);
    expect_count(halo->totals.traffic.calls, 10, QUALITY_LOWER_BOUND);
    expect_count(call_of(&halo->totals, "MPI_Send")->traffic.calls, 10, QUALITY_LOWER_BOUND);
    expect_note(mpi, "was full for 4 of the calls");
}

TEST(regions_are_over_the_ranks_that_entered)
{
    AUTO_PROFILE profile = ring("a", 0, 2, 3);

    for (int rank = 1; rank < 3; rank++) {
        struct process *process = process_at(profile, rank);

        add_sends_in(profile, process, add_region(profile, process, "halo", rank * SECOND), 0, 150,
                     8);
    }
    add_region(profile, process_at(profile, 0), "solve", 5 * SECOND);
    SUMMARIZE(profile);

    const struct mpi_region_summary *solve = mpi->regions->pdata[0], *halo = mpi->regions->pdata[1];
    assert_string_equal(halo->name, "halo");
    expect_count(halo->entries, 4, QUALITY_EXACT);
    assert_true(halo->totals.wall_ns.ranks == 2 && halo->totals.wall_ns.mean == 1.5e9);
    assert_float_equal(figure__share(mpi_totals__share(&halo->totals), halo->totals.span_ns), 0.1,
                       1e-6);
    expect_count(call_of(&halo->totals, "MPI_Send")->traffic.bytes, 2400, QUALITY_EXACT);
    expect_count(solve->totals.traffic.calls, 0, QUALITY_EXACT);
}

TEST(threads_share_their_own_time)
{
    AUTO_PROFILE profile = mpi_example("a");
    struct process *process = add_rank(profile, 0, 1);

    add_dataless(profile, process, "MPI_Wait", 6000);
    add_calls(add_thread(process, 2), mpi_routine(profile, "MPI_Wait"), 1, 6 * SECOND);
    add_calls(add_thread(process, 3), blas(profile, "dgemm_"), 1, SECOND);
    SUMMARIZE(profile);
    assert_float_equal(mpi->totals.share.max, 0.75, 1e-6);
    expect_note(mpi, "Several threads");
}

TEST(some_routines_are_not_all_of_mpi)
{
    static const struct {
        const char *targets;
        bool all;
    } cases[] = {{"MPI", true},    {"BLAS, MPI, f", true}, {"f, MPI_*", true},
                 {"PMPI_*", true}, {"MPI_Send", false},    {"MPI_S*", false},
                 {"f_MPI", false}, {"MPI_*v", false}};

    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        AUTO_PROFILE profile = ring("a", 0, 0, 1);

        set_text(&first_run(profile)->targets, cases[i].targets);
        SUMMARIZE(profile);
        assert_int_equal(mpi->pairs_complete, cases[i].all);
        assert_int_equal(mpi->totals.traffic.time.quality,
                         cases[i].all ? QUALITY_EXACT : QUALITY_LOWER_BOUND);
        expect_count(call_of(&mpi->totals, "MPI_Send")->traffic.calls, 100, QUALITY_EXACT);
    }
}

TEST(launches_add_up_and_come_apart)
{
    AUTO_PROFILE profile = ring("a", 0, 1, 2);
    struct process *later = add_rank(profile, 0, 2);

    later->from_ns = 20 * SECOND;
    add_sends(profile, later, 1, 7, 1000);
    SUMMARIZE(profile);
    expect_count(pair_at(mpi, 0)->traffic.calls, 107, QUALITY_EXACT);

    struct mpi_summary *second = mpi_summary__of_launch(both.whole, mpi->launches, 1);
    expect_count(pair_at(second, 0)->traffic.calls, 7, QUALITY_EXACT);
    mpi_summary__free(second);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(there_is_none_without_mpi),
        cmocka_unit_test(a_ring_adds_up_without_its_launcher),
        cmocka_unit_test(sizes_keep_their_buckets),
        cmocka_unit_test(a_shed_send_makes_lower_bounds_of_that_rank),
        cmocka_unit_test(a_gap_counts_where_no_call_was_seen),
        cmocka_unit_test(shed_polling_and_blas_leave_the_traffic_exact),
        cmocka_unit_test(an_unknown_receiver_may_be_any),
        cmocka_unit_test(unknown_sizes_are_not_zero),
        cmocka_unit_test(an_unknown_receive_is_no_larger_than_its_buffer),
        cmocka_unit_test(a_rank_without_calls_counts_once_and_only_beside_others),
        cmocka_unit_test(overflow_spares_the_totals),
        cmocka_unit_test(regions_are_over_the_ranks_that_entered),
        cmocka_unit_test(threads_share_their_own_time),
        cmocka_unit_test(some_routines_are_not_all_of_mpi),
        cmocka_unit_test(launches_add_up_and_come_apart),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
