/* The built-in rules on what a short program cannot show: look-alikes, clusters and odd profiles.
 */
#include "advice/advised.h"
#include "profile/detailed.h"
#include "profile/pack.h"
#include "profile/ranks.h"

static struct advice *advise(const struct profile *profile)
{
    struct advice *advice = advise_with(profile, NULL);

    if (advice->failures->len)
        fail_msg("%s", (char *)advice->failures->pdata[0]);
    return advice;
}

static void expect_loss(const struct profile *profile, const char *rule, double seconds)
{
    AUTO_ADVICE advice = advise(profile);

    assert_lost(advice, rule, seconds);
}

/* Calls by the first thread, which take `seconds` in all. Every size is `size`. */
static struct tally *call(struct profile *profile, const char *name, const char *sizes,
                          uint64_t size, uint64_t calls, double flops, uint64_t seconds)
{
    struct process *process = process_at(profile, 0);
    struct shape shape = {.routine =
                              profile__routine(profile, profile__library(profile, BLAS), name,
                                               g_str_has_prefix(name, "fftw") ? "FFTW" : "BLAS"),
                          .sizes = {size, size, size},
                          .calls = calls,
                          .timed_calls = calls,
                          .total_ns = seconds * SECOND,
                          .flops = flops * (double)calls};

    g_strlcpy(shape.names, sizes, sizeof(shape.names));
    process__add_detail(process, DETAIL_SHAPE, &shape);
    return add_calls(process->threads->pdata[0], shape.routine, calls, seconds * SECOND / calls);
}

static struct profile *serial(void)
{
    struct profile *profile = example("node");

    add_main_thread(profile, 10);
    process_at(profile, 0)->wall_ns = 10 * SECOND;
    return profile;
}

static void map(struct profile *profile, const char *path, const char *implementation)
{
    struct mapped_library mapped = {profile__library(profile, path), "", 1};

    g_strlcpy(mapped.implementation, implementation, sizeof(mapped.implementation));
    process__add_detail(process_at(profile, 0), DETAIL_MAPPED_LIBRARY, &mapped);
}

TEST(a_librarys_tiny_calls_are_not_the_programs_fault)
{
    AUTO_PROFILE profile = serial();
    struct tally *tally = call(profile, "ddot_", "n", 4, 1000000, 8, 5);

    expect_loss(profile, "tiny-calls", 0.8 * 5);
    tally->library_calls = tally->calls;
    expect_loss(profile, "tiny-calls", 0);
}

TEST(the_steps_of_an_iterative_method_cannot_be_joined)
{
    AUTO_PROFILE profile = serial();

    call(profile, "dgemv_", "m n", 1000, 500, 2e6, 5);
    expect_loss(profile, "level-2-loop", 0.7 * 5);
    call(profile, "ddot_", "n", 1000, 1000, 2000, 1);
    expect_loss(profile, "level-2-loop", 0);
}

TEST(reference_blas_gets_only_what_other_rules_leave)
{
    AUTO_PROFILE profile = serial();

    map(profile, BLAS, "reference");
    call(profile, "dgemv_", "m n", 1000, 500, 2e6, 5);
    expect_loss(profile, "level-2-loop", 3.5);
    expect_loss(profile, "reference-blas", 0.5 * 1.5);
}

TEST(a_spare_blas_matters_only_beside_an_untuned_one)
{
    static const char *const used[] = {"OpenBLAS", "MKL", "FlexiBLAS", "reference"};

    for (size_t i = 0; i < G_N_ELEMENTS(used); i++) {
        AUTO_PROFILE profile = serial();

        call(profile, "dgemm_", "m n k", 1000, 1, 2e9, 5);
        map(profile, BLAS, used[i]);
        map(profile, "/lib/libopenblas.so.0", "OpenBLAS");

        AUTO_ADVICE advice = advise(profile);
        assert_int_equal(!!finding_of(advice, "two-blas-libraries"), i == 3);
    }
}

TEST(the_first_plan_of_a_size_is_not_lost)
{
    AUTO_PROFILE profile = serial();
    struct tally *tally = call(profile, "fftw_plan_dft_1d", "n", 4096, 1, 0, 6);

    /* 999 of about 1.5 ms, after one of 6 s. */
    call(profile, "fftw_plan_dft_1d", "n", 4096, 999, 0, 1);
    tally->histogram[14] = 999;
    tally->histogram[26] = 1;

    AUTO_ADVICE advice = advise(profile);
    assert_in_range(finding_of(advice, "fftw-replanning")->lost.ns, SECOND / 2, 2 * SECOND);
}

TEST(a_length_is_awkward_from_the_factor_17)
{
    AUTO_PROFILE profile = serial();

    call(profile, "fftw_execute", "n", 13 * 11 * 64, 10, 1e6, 3);
    expect_loss(profile, "fft-awkward-size", 0);
    call(profile, "fftw_execute", "n", 17 * 64, 10, 1e5, 3);

    AUTO_ADVICE advice = advise(profile);
    assert_lost(advice, "fft-awkward-size", 1);
    assert_contains(finding_of(advice, "fft-awkward-size")->advice, "from 1088 to 1120");
}

/* Each rank is ready to run all the time, and gets a quarter of that. */
static void crowd(struct profile *profile, const char *processors, uint64_t apart_ns)
{
    for (guint i = 0; i < profile->processes->len; i++) {
        struct process *process = process_at(profile, i);

        set_text(&process->processors, processors);
        process->from_ns = i * apart_ns;
        process->usage = (struct usage){
            .user_ns = 5 * SECOND / 2, .queued_ns = 15 * SECOND / 2, .life_ns = 10 * SECOND};
    }
}

TEST(only_the_profiles_own_threads_oversubscribe)
{
    AUTO_PROFILE profile = ring("node", 0, 3, 4);

    crowd(profile, "0,2", 0);
    expect_loss(profile, "oversubscription", 20);
    crowd(profile, "0-2,8", 0);

    AUTO_ADVICE advice = advise(profile);
    assert_null(finding_of(advice, "oversubscription"));
    assert_contains(advice->notes->pdata[advice->notes->len - 1], "about 75% of the time");
    crowd(profile, "0", 10 * SECOND);
    expect_loss(profile, "oversubscription", 0);
}

TEST(idle_processors_are_no_wait_for_one)
{
    AUTO_PROFILE profile = ring("node", 0, 3, 4);

    crowd(profile, "0-63", 0);

    AUTO_ADVICE hindered = advise(profile);
    assert_contains(hindered->notes->pdata[hindered->notes->len - 1], "about 75% of the time");
    for (guint i = 0; i < profile->processes->len; i++)
        process_at(profile, i)->usage.queued_ns = 0;

    AUTO_ADVICE asleep = advise(profile);
    assert_int_equal(asleep->notes->len, hindered->notes->len - 1);
}

TEST(without_mpi_imbalance_shows_in_the_libraries)
{
    AUTO_PROFILE profile = serial();
    struct process *process = process_at(profile, 0);

    call(profile, "dgemm_", "m n k", 1000, 1, 2e9, 9);
    add_calls(add_thread(process, 11), 0, 1, 3 * SECOND);
    expect_loss(profile, "load-imbalance", 6);

    /* A process that is no rank has nothing to do with them. */
    add_calls(add_main_thread(profile, 20), 0, 1, 5 * SECOND);
    process_at(profile, 1)->wall_ns = 10 * SECOND;
    add_calls(process__thread(process, 11), 0, 1, 6 * SECOND);
    expect_loss(profile, "load-imbalance", 0);
    process->rank = 0;
    process_at(profile, 1)->rank = 1;
    expect_loss(profile, "load-imbalance", 4);
}

TEST(a_gap_does_not_pass_for_work)
{
    AUTO_PROFILE profile = ring("node", 0, 1, 2);
    struct gap gap = {PROFILE_NONE, PROFILE_NONE, GAP_LATE, .length_ns = MILLISECOND};

    add_dataless(profile, process_at(profile, 1), "MPI_Barrier", 3900);
    process__add_gap(process_at(profile, 0), &gap);
    expect_loss(profile, "load-imbalance", 4);
    gap.length_ns = 4 * SECOND;
    process__add_gap(process_at(profile, 0), &gap);
    expect_loss(profile, "load-imbalance", 0);
}

TEST(a_packed_cluster_has_its_waiting_ranks_named)
{
    AUTO_PROFILE profile = mpi_example("node");

    for (int rank = 0; rank < 2000; rank++) {
        struct process *process = add_rank(profile, rank, 2000);

        add_dataless(profile, process, "MPI_Barrier", rank == 7 ? 1000 : 3000);
        process__pack(process);
    }

    AUTO_ADVICE advice = advise(profile);
    const struct finding *finding = finding_of(advice, "load-imbalance");
    assert_lost(advice, "load-imbalance", 2 * 1999);
    assert_int_equal(finding->ranks->len, 1999);
    assert_contains(finding->evidence, "Rank 7 spent ~7.00 s outside MPI");
}

/* Gives the routines names that the rules look for. */
static void disguise(struct profile *profile, GRand *random)
{
    static const char *const names[][2] = {
        {"dgemv_", "BLAS"},        {"dgetri_", "LAPACK"},         {"fftw_execute", "FFTW"},
        {"fftw_plan_dft", "FFTW"}, {"fftw_destroy_plan", "FFTW"}, {"MPI_Send", "MPI"}};

    for (guint i = 0; i < profile->processes->len; i++) {
        struct process *process = process_at(profile, i);
        const char *const *name = names[below(random, G_N_ELEMENTS(names))];
        uint32_t routine =
            profile__routine(profile, profile__library(profile, BLAS), name[0], name[1]);
        struct shape shape = {routine, .names = "n", .sizes = {any_amount(random, 63)},
                              .calls = any_amount(random, 63), .total_ns = any_amount(random, 63)};

        fill_tally(thread__tally(process__thread(process, 1), routine), random, 63);
        process__add_detail(process, DETAIL_SHAPE, &shape);
        set_text(&process->processors, below(random, 2) ? "99999999999999999999999-1" : "x");
        process->usage.life_ns = any_amount(random, 63);
        process->usage.queued_ns = any_amount(random, 63);
        map(profile, BLAS, "reference");
        map(profile, LAPACK, "MKL");
    }
}

TEST(no_rule_breaks_on_any_profile)
{
    for (guint32 seed = 0; seed < 100; seed++) {
        g_autoptr(GRand) random = g_rand_new_with_seed(seed);
        AUTO_PROFILE profile = any_detailed_profile(seed, seed % 2 ? 34 : 63);

        disguise(profile, random);
        advice__free(advise(profile));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_librarys_tiny_calls_are_not_the_programs_fault),
        cmocka_unit_test(the_steps_of_an_iterative_method_cannot_be_joined),
        cmocka_unit_test(reference_blas_gets_only_what_other_rules_leave),
        cmocka_unit_test(a_spare_blas_matters_only_beside_an_untuned_one),
        cmocka_unit_test(the_first_plan_of_a_size_is_not_lost),
        cmocka_unit_test(a_length_is_awkward_from_the_factor_17),
        cmocka_unit_test(only_the_profiles_own_threads_oversubscribe),
        cmocka_unit_test(idle_processors_are_no_wait_for_one),
        cmocka_unit_test(without_mpi_imbalance_shows_in_the_libraries),
        cmocka_unit_test(a_gap_does_not_pass_for_work),
        cmocka_unit_test(a_packed_cluster_has_its_waiting_ranks_named),
        cmocka_unit_test(no_rule_breaks_on_any_profile),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
