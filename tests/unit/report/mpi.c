/* MPI in the text and JSON reports. */
#include "profile/ranks.h"
#include "report/print.h"

#include <jansson.h>

/* Runs of spaces and newlines become one space. The caller owns the result. */
static char *words_of(const struct profile *profile, bool all)
{
    g_autofree char *text = print_with(profile, "text", 80, all);
    g_autoptr(GRegex) spaces = g_regex_new("\\s+", 0, 0, NULL);

    assert_in_range(widest_line(text), 1, 80);
    return g_regex_replace_literal(spaces, text, -1, 0, " ", 0, NULL);
}

/* The value at a path such as "pairs.0.to" under `mpi`, as compact JSON. */
static void expect_json(const struct profile *profile, const char *path, const char *expected)
{
    g_autofree char *text = print(profile, "json");
    g_auto(GStrv) steps = g_strsplit(path, ".", 0);
    json_t *report = json_loads(text, JSON_REJECT_DUPLICATES, NULL);
    json_t *value = json_object_get(report, "mpi");

    for (char **step = steps; *step; step++)
        value = json_is_array(value) ? json_array_get(value, strtoul(*step, NULL, 10))
                                     : json_object_get(value, *step);
    assert_non_null(value);

    g_autofree char *found =
        json_dumps(value, JSON_COMPACT | JSON_ENCODE_ANY | JSON_REAL_PRECISION(9));
    assert_string_equal(found, expected);
    json_decref(report);
}

static struct profile *two_nodes(void)
{
    struct profile *profile = ring("a", 0, 1, 4);

    profile__merge(profile, ring("b", 2, 3, 4));
    return profile;
}

TEST(the_banner_has_what_ipms_has)
{
    static const char *const parts[] = {
        "MPI 4 ranks on 2 nodes (a, ...), job 77, Open MPI Command ./solver input",
        "from 2023-11-14 22:13:20 to 2023-11-14 22:13:30 UTC",
        "Wall clock 8.00 s, of which 5.6% in MPI",
        "wall clock 32.0 s 8.00 s 8.00 s 8.00 s in MPI 1.80 s 450 ms 300 ms 600 ms 3",
        "share in MPI 5.6% 3.8% 7.5% 3",
        "MPI calls 1,804 451 301 601 3",
        "GFLOP/s 8.00 2.00 2.00 2.00",
        "peak memory 4.00 GiB 1.00 GiB",
        "MPI_Send 1,000 977 KiB 1.00 s 55.6% 3.1% MPI_Barrier 800 800 ms 44.4% 2.5% Size",
        "512 to <1024 B 1,000 977 KiB",
        "3 to 0 400 391 KiB 400 ms 2 to 3",
        "dgemm_",
    };
    AUTO_PROFILE profile = two_nodes();
    g_autofree char *text = words_of(profile, false);

    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++)
        assert_contains(text, parts[i]);
    assert_null(strstr(text, "Warning"));
}

TEST(json_has_the_same)
{
    AUTO_PROFILE profile = two_nodes();

    expect_json(profile, "pairs.3.from", "3");
    expect_json(profile, "pairs.3.to", "0");
    expect_json(profile, "pairs.3.messages", "400");
    expect_json(profile, "pairs.3.bytes", "400000");
    expect_json(profile, "share", "0.05625");
    expect_json(profile, "ranks.2.host", "\"b\"");
    expect_json(profile, "per_rank.time_s.max", "0.6");
    expect_json(profile, "sizes.0.to_bytes", "1023");
    expect_json(profile, "launches.0.size", "4");
    expect_json(profile, "warnings", "[]");
}

TEST(without_mpi_nothing_is_said)
{
    AUTO_PROFILE profile = example("a");

    add_calls(add_main_thread(profile, 1), blas(profile, "dgemm_"), 1, SECOND);

    g_autofree char *text = words_of(profile, true);
    assert_null(strstr(text, "MPI"));
    expect_json(profile, "pairs", "null");
}

TEST(doubts_are_marked_and_explained)
{
    AUTO_PROFILE profile = ring("a", 0, 1, 3);

    shed(process_at(profile, 1), mpi_routine(profile, "MPI_Send"), false);
    add_entry(process_at(profile, 0),
              (struct mpi_entry){mpi_routine(profile, "MPI_Bcast"), PROFILE_NONE, 0,
                                 MPI_SIZE_UNKNOWN, .calls = 9});

    g_autofree char *text = words_of(profile, false);
    assert_contains(text, "2 of 3 ranks");
    assert_contains(text, "of which >4.4% in MPI");
    assert_contains(text, "MPI_Bcast 9 ? 9.00 ms <1.3% 0.1%");
    assert_contains(text, "1 to 2 >200 >195 KiB >200 ms 0 to 1 100 97.7 KiB");
    assert_contains(text, "between ranks are lower bounds");
    assert_contains(text, "Warning 1 rank of 3 is missing (2)");
    expect_json(profile, "pairs.1.messages_quality", "\"lower_bound\"");
    expect_json(profile, "pairs_complete", "false");
    expect_json(profile, "by_call.3.bytes", "null");
    expect_json(profile, "launches.0.missing_ranks", "1");
}

TEST(regions_and_launches_are_listed_and_all_shows_each)
{
    AUTO_PROFILE profile = ring("a", 0, 1, 2);
    struct process *first = process_at(profile, 0), *later = add_rank(profile, 0, 1);

    add_sends_in(profile, first, add_region(profile, first, "halo", SECOND), 1, 50, 8);
    later->from_ns = 20 * SECOND;
    set_text(&later->mpi.command, "./post");

    g_autofree char *brief = words_of(profile, false);
    g_autofree char *full = words_of(profile, true);
    assert_contains(brief, "2 11-14 22:13:40 1 8.00 s ./post");
    assert_contains(brief, "MPI launch 1: 2 ranks");
    assert_contains(brief, "halo 1 2 1.00 s 50.0 ms 5.0% 50");
    assert_null(strstr(brief, "launch 2:"));
    assert_contains(full, "MPI launch 2: 1 rank on");
    assert_contains(full, "Region halo, entered 2 times by 1 rank");
    assert_contains(full, "MPI_Send 50 400 B 50.0 ms 100.0% 5.0%");
}

TEST(huge_numbers_and_odd_names_fit)
{
    AUTO_PROFILE profile = mpi_example("a");
    g_autofree char *odd = g_strnfill(3000, '\xe4');

    memcpy(odd, "\x1b[2J\n日本", sizeof("\x1b[2J\n日本") - 1);
    for (int i = 0; i < 8; i++) {
        struct process *process = add_rank(profile, 127990 + i, 128000);

        set_text(&process->mpi.command, odd);
        process->mpi.wall_ns = 604800 * SECOND;
        add_sends_in(profile, process, add_region(profile, process, odd, SECOND), 127999,
                     900000000000, 1 << 20);
        shed(process, mpi_routine(profile, "MPI_Send"), false);
    }
    g_free(words_of(profile, false));
    g_free(words_of(profile, true));
    expect_json(profile, "pairs.0.bytes", "943718400000000000");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_banner_has_what_ipms_has),
        cmocka_unit_test(json_has_the_same),
        cmocka_unit_test(without_mpi_nothing_is_said),
        cmocka_unit_test(doubts_are_marked_and_explained),
        cmocka_unit_test(regions_and_launches_are_listed_and_all_shows_each),
        cmocka_unit_test(huge_numbers_and_odd_names_fit),
    };

    g_setenv("TZ", "UTC", TRUE);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
