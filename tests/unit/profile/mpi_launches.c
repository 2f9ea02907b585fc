/* Which ranks belong together, and what is said when they do not. */
#include "profile/ranks.h"

static char *warnings_of(const struct profile *profile)
{
    g_autoptr(GPtrArray) launches = mpi_launches__find(profile);
    g_autoptr(GPtrArray) warnings = mpi_launches__warnings(launches, profile);

    g_ptr_array_add(warnings, NULL);
    return g_strjoinv("\n", (char **)warnings->pdata);
}

static void expect_warning(const struct profile *profile, const char *part)
{
    g_autofree char *warnings = warnings_of(profile);

    if (*part)
        assert_contains(warnings, part);
    else
        assert_string_equal(warnings, "");
}

/* `expected` has the ranks of each launch, as "0 1 | 0 1". */
static void expect_launches(const struct profile *profile, const char *expected)
{
    g_autoptr(GPtrArray) launches = mpi_launches__find(profile);
    g_autoptr(GString) found = g_string_new(NULL);

    for (guint i = 0; i < launches->len; i++) {
        const GPtrArray *ranks = ((struct mpi_launch *)launches->pdata[i])->ranks;

        for (guint j = 0; j < ranks->len; j++)
            g_string_append_printf(found, "%s%d",
                                   j   ? " "
                                   : i ? " | "
                                       : "",
                                   ((struct process *)ranks->pdata[j])->rank);
    }
    assert_string_equal(found->str, expected);
}

/* Two ranks that start `from_s` into the run. */
static void add_pair_of_ranks(struct profile *profile, int first, uint32_t size, const char *world,
                              uint64_t from_s)
{
    for (int rank = first; rank < first + 2; rank++) {
        struct process *process = add_rank(profile, rank, size);

        set_text(&process->mpi.world, world);
        process->from_ns = from_s * SECOND;
    }
}

TEST(nodes_merge_by_rank_in_any_order)
{
    AUTO_PROFILE profile = ring("b", 2, 3, 4);

    profile__merge(profile, ring("a", 0, 1, 4));
    set_text(&process_at(profile, 0)->job, NULL);
    expect_launches(profile, "0 1 2 3");
    expect_warning(profile, "");

    g_autoptr(GPtrArray) launches = mpi_launches__find(profile);
    const struct mpi_launch *launch = launches->pdata[0];
    assert_int_equal(launch->hosts, 2);
    assert_int_equal(launch->wall_ns, 8 * SECOND);
    assert_true(launch->started == 1700000000 && launch->stopped == 1700000010);
}

TEST(a_label_alone_makes_no_rank)
{
    AUTO_PROFILE profile = ring("a", 0, 1, 2);
    struct process *wrapper = add_process(profile, 7);

    wrapper->rank = 1;
    add_calls(add_thread(wrapper, 7), blas(profile, "dgemm_"), 1, SECOND);
    add_main_thread(profile, 8);
    expect_launches(profile, "0 1");
    expect_warning(profile, "");
}

TEST(missing_ranks_are_named)
{
    AUTO_PROFILE profile = ring("a", 1, 2, 8);
    AUTO_PROFILE sparse = mpi_example("a");

    profile__merge(profile, ring("b", 5, 5, 8));
    expect_warning(profile, "5 ranks of 8 are missing (0, 3-4, 6-7)");
    for (int rank = 0; rank < 40; rank += 2)
        add_rank(sparse, rank, UINT32_MAX);
    expect_warning(sparse, "4294967275 ranks of 4294967295 are missing (1, 3, 5, 7, 9, 11, ...)");
}

TEST(a_rank_of_unknown_number_is_not_missing)
{
    AUTO_PROFILE profile = ring("a", 0, 2, 3);

    process_at(profile, 0)->rank = -1;
    expect_launches(profile, "1 2 -1");
    expect_warning(profile, "");
}

TEST(repeated_ranks_are_named)
{
    AUTO_PROFILE profile = ring("a", 0, 3, 4);

    profile__merge(profile, ring("b", 1, 2, 4));
    profile__merge(profile, ring("c", 2, 2, 4));
    expect_launches(profile, "0 1 1 2 2 2 3");
    expect_warning(profile, "2 ranks are repeated (1-2)");
}

TEST(one_process_seen_twice_is_repeated)
{
    AUTO_PROFILE profile = ring("a", 0, 0, 1);
    struct profile *later = ring("a", 0, 0, 1);

    first_run(later)->started += 100;
    set_text(&process_at(profile, 0)->mpi.world, NULL);
    set_text(&process_at(later, 0)->mpi.world, NULL);
    profile__merge(profile, later);
    expect_warning(profile, "1 rank is repeated (0)");
}

TEST(files_of_different_jobs_are_told)
{
    AUTO_PROFILE profile = ring("a", 0, 0, 2);
    struct profile *other = ring("b", 1, 1, 2);

    set_text(&process_at(other, 0)->job, "78");
    set_text(&process_at(other, 0)->mpi.world, "world 2");
    profile__merge(profile, other);
    expect_launches(profile, "0 | 1");
    expect_warning(profile, "2 different jobs (77, 78)");
    expect_warning(profile, "1 rank of 2 in launch 2 is missing (0)");
}

TEST(files_of_different_launches_are_told)
{
    static const char *const worlds[][2] = {{"one", "two"}, {NULL, NULL}};

    for (size_t i = 0; i < G_N_ELEMENTS(worlds); i++) {
        AUTO_PROFILE profile = mpi_example("a");
        struct profile *other = mpi_example("b");

        add_pair_of_ranks(profile, 0, 2, worlds[i][0], 0);
        add_pair_of_ranks(other, 0, 2, worlds[i][1], 0);
        first_run(other)->started += 60;
        profile__merge(profile, other);
        expect_launches(profile, "0 1 | 0 1");
        expect_warning(profile, "2 different MPI launches");
    }
}

TEST(launches_of_one_job_on_two_nodes_are_in_order)
{
    static const char *const worlds[][2] = {{"z", "a"}, {"same", "same"}, {NULL, NULL}};

    for (size_t i = 0; i < G_N_ELEMENTS(worlds); i++) {
        AUTO_PROFILE profile = mpi_example("a");
        struct profile *other = mpi_example("b");

        for (int launch = 1; launch >= 0; launch--) {
            add_pair_of_ranks(profile, 0, 4, worlds[i][launch], 20ULL * launch);
            add_pair_of_ranks(other, 2, 4, worlds[i][launch], 20ULL * launch);
        }
        first_run(other)->started += 3600; /* its clock is wrong */
        profile__merge(profile, other);
        expect_launches(profile, "0 1 2 3 | 0 1 2 3");
        expect_warning(profile, "");

        g_autoptr(GPtrArray) launches = mpi_launches__find(profile);
        AUTO_PROFILE second = mpi_launch__extract(launches->pdata[1], profile);
        expect_launches(second, "0 1 2 3");
        assert_int_equal(second->runs->len, 2);
        for (guint j = 0; j < 4; j++) {
            assert_int_equal(process_at(second, j)->from_ns, 20 * SECOND);
            assert_int_equal(process_at(second, j)->run, j / 2);
        }
    }
}

static struct profile *labelled(const char *host, int rank)
{
    struct profile *profile = example(host);

    add_process(profile, 1)->rank = rank;
    add_process(profile, 2)->rank = rank; /* its child */
    return profile;
}

TEST(without_mpi_labels_are_checked)
{
    AUTO_PROFILE profile = labelled("a", 2);

    expect_warning(profile, "");
    profile__merge(profile, labelled("b", 0));
    expect_warning(profile, "1 rank is missing (1)");
    profile__merge(profile, labelled("c", 1));
    expect_warning(profile, "");
    profile__merge(profile, labelled("d", 1));
    expect_warning(profile, "1 rank is repeated (1)");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(nodes_merge_by_rank_in_any_order),
        cmocka_unit_test(a_label_alone_makes_no_rank),
        cmocka_unit_test(missing_ranks_are_named),
        cmocka_unit_test(a_rank_of_unknown_number_is_not_missing),
        cmocka_unit_test(repeated_ranks_are_named),
        cmocka_unit_test(one_process_seen_twice_is_repeated),
        cmocka_unit_test(files_of_different_jobs_are_told),
        cmocka_unit_test(files_of_different_launches_are_told),
        cmocka_unit_test(launches_of_one_job_on_two_nodes_are_in_order),
        cmocka_unit_test(without_mpi_labels_are_checked),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
