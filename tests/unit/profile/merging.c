/* Merging and folding lose nothing, and count nothing twice. */
#include "seeded.h"

#define BITS 40 /* far from where sums stop */

struct totals {
    uint64_t processes, threads, workers, run_ns, overhead_ns, lost_calls;
    uint64_t calls, total_ns, sampled_ns, untied_ns, incomplete_calls;
    uint64_t by_name; /* changes if a call moves to another routine or library */
};

static void add_totals(struct totals *totals, const struct profile *profile)
{
    AUTO_SUMMARY summary = summary__of_profile(profile);

    totals->processes += summary->processes;
    totals->threads += summary->threads;
    totals->workers += summary->workers;
    totals->run_ns += summary->run_ns;
    totals->overhead_ns += summary->overhead_ns;
    totals->lost_calls += summary->lost_calls;
    for (guint i = 0; i < summary->routines->len; i++) {
        const struct routine_summary *row = summary->routines->pdata[i];
        const char *library = profile->libraries->pdata[row->routine->library];

        totals->calls += row->tally.calls;
        totals->total_ns += row->tally.total_ns;
        totals->sampled_ns += row->tally.sampled_total.ns;
        totals->incomplete_calls += row->complete ? 0 : row->tally.calls;
        totals->by_name += row->tally.calls * g_str_hash(row->routine->name) * g_str_hash(library);
    }
    for (guint i = 0; i < summary->libraries->len; i++)
        totals->untied_ns += ((struct library_summary *)summary->libraries->pdata[i])->untied.ns;
}

TEST(merging_keeps_totals)
{
    for (guint32 seed = 0; seed < SEEDS; seed++) {
        AUTO_PROFILE sum = any_profile(seed, BITS);
        struct profile *part = any_profile(seed + SEEDS, BITS);
        struct totals before = {0}, after = {0};

        add_totals(&before, sum);
        add_totals(&before, part);
        profile__merge(sum, part);
        add_totals(&after, sum);
        assert_true(after.incomplete_calls >= before.incomplete_calls);
        after.incomplete_calls = before.incomplete_calls;
        assert_memory_equal(&before, &after, sizeof(before));
    }
}

TEST(folding_threads_keeps_totals)
{
    for (guint32 seed = 0; seed < SEEDS; seed++) {
        AUTO_PROFILE profile = any_profile(seed, BITS);
        struct totals before = {0}, after = {0};

        add_totals(&before, profile);
        for (guint i = 0; i < profile->processes->len; i++) {
            struct process *process = profile->processes->pdata[i];

            for (int tid = process->pid + (int)process->threads->len - 1; tid > process->pid; tid--)
                process__fold_thread(process, process__thread(process, tid));
            assert_in_range(process->threads->len, 0, 3);
        }
        add_totals(&after, profile);
        assert_memory_equal(&before, &after, sizeof(before));
    }
}

TEST(folding_processes_keeps_totals)
{
    for (guint32 seed = 0; seed < SEEDS; seed++) {
        AUTO_PROFILE profile = any_profile(seed, BITS);
        struct totals before = {0}, after = {0};

        add_totals(&before, profile);
        for (guint left = profile->processes->len; left > 0; left--)
            profile__fold_process(profile, g_ptr_array_steal_index(profile->processes, 0));
        for (guint i = 0; i < profile->processes->len; i++)
            assert_int_equal(((struct process *)profile->processes->pdata[i])->pid, 0);
        add_totals(&after, profile);
        assert_memory_equal(&before, &after, sizeof(before));
    }
}

static void fold_one(struct profile *profile, const char *job, int64_t uid, const char *executable)
{
    struct process *process = process__new(10);

    process->job = g_strdup(job);
    process->uid = uid;
    process->executable = g_strdup(executable);
    add_calls(add_thread(process, 10), blas(profile, "dgemm_"), 1, SECOND);
    profile__fold_process(profile, process);
}

TEST(folding_keeps_jobs_users_and_executables_apart_up_to_a_limit)
{
    AUTO_PROFILE profile = example("node1");

    for (int round = 0; round < 3; round++) {
        fold_one(profile, "1", 1000, "/a");
        fold_one(profile, "2", 1000, "/a");
        fold_one(profile, "1", 1001, "/a");
        fold_one(profile, "1", 1000, "/b");
        g_ptr_array_add(profile->processes, g_ptr_array_steal_index(profile->processes, 0));
    }
    assert_int_equal(profile->processes->len, 4);
    for (guint i = 0; i < 4; i++) {
        const struct process *process = profile->processes->pdata[i];

        assert_int_equal(process->count, 3);
        assert_true(process->job && process->executable && process->uid >= 1000);
    }
    for (int uid = 0; uid < 5000; uid++)
        fold_one(profile, "3", uid, "/a");
    assert_int_equal(profile->processes->len, 4096 + 1);

    const struct process *rest = profile->processes->pdata[4096];
    assert_int_equal(rest->count, 4 + 5000 - 4096);
    assert_true(!rest->job && rest->uid == -1);
}

static struct profile *node(const char *host, uint64_t calls)
{
    struct profile *profile = example(host);

    add_calls(add_main_thread(profile, 10), blas(profile, "dgemm_"), calls, MILLISECOND);
    return profile;
}

TEST(hosts_share_rows_and_keep_their_processes)
{
    AUTO_PROFILE sum = node("node1", 1);

    profile__merge(sum, node("node2", 10));

    AUTO_SUMMARY summary = summary__of_profile(sum);
    const struct process *second = sum->processes->pdata[1];
    assert_int_equal(row_of(summary, "dgemm_")->tally.calls, 11);
    assert_int_equal(summary->wall_ns, 10 * SECOND);
    assert_int_equal(summary->run_ns, 20 * SECOND);
    assert_string_equal(second->host, "node2");
    assert_int_equal(second->run, 1);
}

TEST(a_run_counts_once_however_often_it_is_given)
{
    AUTO_PROFILE sum = node("node1", 1);
    struct profile *overlapping = node("node2", 10);

    profile__merge(sum, node("node1", 1));
    profile__merge(sum, node("node2", 10));
    profile__merge(overlapping, node("node3", 100));
    profile__merge(sum, overlapping);

    AUTO_SUMMARY summary = summary__of_profile(sum);
    assert_int_equal(row_of(summary, "dgemm_")->tally.calls, 111);
    assert_int_equal(sum->runs->len, 3);
    assert_int_equal(((struct process *)sum->processes->pdata[2])->run, 2);
}

TEST(two_runs_of_one_command_both_count)
{
    AUTO_PROFILE sum = node("node1", 1);

    first_run(sum)->wall_ns++;
    profile__merge(sum, node("node1", 1));
    assert_int_equal(sum->processes->len, 2);
}

TEST(a_run_without_sampling_borrows_none)
{
    AUTO_PROFILE sum = node("node1", 1);
    struct profile *part = example("node2");
    struct tally *tally = thread__tally(add_main_thread(part, 10), blas(part, "dgemm_"));

    first_run(part)->sample_ns = 0;
    tally->calls = tally->sampled_calls = 1000;
    profile__merge(sum, part);

    AUTO_SUMMARY summary = summary__of_profile(sum);
    AUTO_SUMMARY second = summary__of_process(summary, sum->processes->pdata[1]);
    assert_true(row_of(summary, "dgemm_")->complete);
    assert_int_equal(row_of(summary, "dgemm_")->total.quality, QUALITY_LOWER_BOUND);
    assert_int_equal(row_of(second, "dgemm_")->total.quality, QUALITY_UNKNOWN);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(merging_keeps_totals),
        cmocka_unit_test(folding_threads_keeps_totals),
        cmocka_unit_test(folding_processes_keeps_totals),
        cmocka_unit_test(folding_keeps_jobs_users_and_executables_apart_up_to_a_limit),
        cmocka_unit_test(hosts_share_rows_and_keep_their_processes),
        cmocka_unit_test(a_run_counts_once_however_often_it_is_given),
        cmocka_unit_test(two_runs_of_one_command_both_count),
        cmocka_unit_test(a_run_without_sampling_borrows_none),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
