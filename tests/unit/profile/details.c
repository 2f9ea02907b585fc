/* The tables of details, and the quick way of reading them. */
#include "detailed.h"
#include "profile/process.h"
#include "profile/record.h"
#include "profile/scan.h"

TEST(entries_with_the_same_key_are_added_up)
{
    AUTO_PROFILE profile = example("node1");
    struct process *process = add_process(profile, 10);
    unsigned count;

    assert_null(process__details(process, DETAIL_MPI_PAIR, &count));
    assert_null(process->details);
    for (int round = 0; round < 3; round++)
        for (int to = 0; to < 1000; to++)
            process__add_detail(process, DETAIL_MPI_PAIR, &(struct mpi_pair){to, 1, to, 0, 0});

    const struct mpi_pair *pairs = process__details(process, DETAIL_MPI_PAIR, &count);
    assert_int_equal(count, 1000);
    for (int to = 0; to < 1000; to++)
        assert_true(pairs[to].to == to && pairs[to].messages == 3 && pairs[to].bytes == 3ULL * to);
}

TEST(only_timed_calls_bear_on_the_extremes)
{
    AUTO_PROFILE profile = example("node1");
    struct process *process = add_process(profile, 10);
    const struct mpi_entry parts[] = {
        {.calls = 1},
        {.calls = 2, .timed_calls = 2, .min_ns = 5, .max_ns = 7},
        {.calls = 1},
        {.calls = 2, .timed_calls = 2, .min_ns = 6, .max_ns = 9},
    };
    unsigned count;

    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++)
        process__add_detail(process, DETAIL_MPI_ENTRY, &parts[i]);

    const struct mpi_entry *sum = process__details(process, DETAIL_MPI_ENTRY, &count);
    assert_true(count == 1 && sum->calls == 6 && sum->min_ns == 5 && sum->max_ns == 9);
}

TEST(a_copy_brings_only_the_names_that_it_uses)
{
    AUTO_PROFILE from = factorization();
    AUTO_PROFILE to = profile__new();

    routine_in(from, "/unused.so", "unused");
    g_ptr_array_add(to->processes, process__copy(from->processes->pdata[0], from, to));
    assert_int_equal(to->routines->len, 2);
    assert_int_equal(to->libraries->len, 3);
    assert_int_equal(to->places->len, 3);
}

TEST(folding_keeps_few_shapes_and_all_their_calls)
{
    AUTO_PROFILE profile = example("node1");
    uint64_t calls = 0;
    unsigned count;

    for (int pid = 1; pid <= 5000; pid++) {
        struct process *process = process__new(pid);

        add_shape(process, blas(profile, "dgemm_"), pid, 1, SECOND);
        profile__fold_process(profile, process);
    }

    const struct shape *shapes =
        process__details(profile->processes->pdata[0], DETAIL_SHAPE, &count);
    for (unsigned i = 0; i < count; i++)
        calls += shapes[i].calls;
    assert_in_range(count, 1, 1024);
    assert_int_equal(calls, 5000);
}

/* Returns whether the quick way took the line. */
static bool check_against_jansson(const char *line)
{
    union scanned quick, slow;
    enum record_type type;

    if (!scan__record(line, strlen(line), &type, &quick))
        return false;

    json_auto_t *record = json_loads(line, JSON_REJECT_DUPLICATES, NULL);
    memset(&slow, 0, sizeof(slow));
    if (!record || !record__decode(type, record, &slow, NULL))
        fail_msg("only the quick way takes %s", line);
    assert_memory_equal(&quick, &slow, layout__of(type)->size);
    return true;
}

static unsigned check_with_changes(enum record_type type, const void *entry, GRand *random)
{
    static const char characters[] = "0123456789.-+eEx,:[]{}\"\\ ";
    g_autoptr(GString) own = g_string_new(NULL);

    record__append(own, type, entry);

    json_auto_t *record = json_loads(own->str, 0, NULL);
    g_autofree char *line = json_dumps(record, JSON_COMPACT);
    assert_string_equal(own->str, line);
    for (int i = 0; i < 20; i++) {
        g_autofree char *changed = g_strdup(line);

        changed[below(random, (int)strlen(line))] = characters[below(random, sizeof(characters))];
        check_against_jansson(changed);
    }
    return check_against_jansson(line);
}

TEST(the_quick_way_reads_what_jansson_does_or_declines)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    unsigned offered = 0, taken = 0;

    for (guint32 seed = 0; seed < SEEDS / 2; seed++) {
        AUTO_PROFILE profile = any_detailed_profile(seed, seed % 4 ? 26 : 63);

        for (int kind = 0; kind < DETAIL_KINDS; kind++) {
            struct process *sum = profile__sum_details(profile, kind);
            size_t size = layout__of(RECORD_DETAILS + kind)->size;
            unsigned count;
            const char *entries = process__details(sum, kind, &count);

            for (unsigned i = 0; i < count; i++, offered++)
                taken += check_with_changes(RECORD_DETAILS + kind, entries + i * size, random);
            process__free(sum);
        }

        struct tally tally = {0};
        fill_tally(&tally, random, 26);
        assert_true(check_with_changes(RECORD_TALLY, &tally, random));
    }
    assert_in_range(taken, offered / 2, offered - 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(entries_with_the_same_key_are_added_up),
        cmocka_unit_test(only_timed_calls_bear_on_the_extremes),
        cmocka_unit_test(a_copy_brings_only_the_names_that_it_uses),
        cmocka_unit_test(folding_keeps_few_shapes_and_all_their_calls),
        cmocka_unit_test(the_quick_way_reads_what_jansson_does_or_declines),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
