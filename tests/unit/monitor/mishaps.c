/* Jobs' files when ids are claimed, events are lost, and processes exec or leave. */
#include "archives.h"
#include "monitor/allowance.h"

static struct archive *archive;

static int open_archive(void **state __attribute__((unused)))
{
    archive = archive__open(folder, NULL);
    return !archive;
}

/* Frees the snapshot. */
static void add(struct snapshot *snapshot)
{
    archive__add(archive, snapshot, EPOCH_NS);
    snapshot__free(snapshot);
}

static void close_archive(void)
{
    assert_true(archive__close(archive, PATIENCE_NS, NULL));
}

static bool is_complete(const char *job)
{
    AUTO_PROFILE profile = load(job);
    AUTO_SUMMARY summary = summary__of_profile(profile);

    return row_of(summary, "dgemm_")->complete;
}

static bool is_running(const char *job)
{
    AUTO_PROFILE profile = load(job);

    return first_run(profile)->notes->len;
}

static guint saved_processes(const char *job)
{
    AUTO_PROFILE profile = load(job);

    return profile->processes->len;
}

TEST(only_its_user_or_its_cgroup_keeps_a_job_running)
{
    static const char *const jobs[] = {"claimed", "own", "cgroup"};
    const int64_t uids[] = {getuid() + 1, getuid(), EVERY_USER};

    for (int i = 0; i < 3; i++) {
        struct snapshot *snapshot = finished_job(jobs[i], 1);

        snapshot__add_job(snapshot, jobs[i], uids[i]);
        monitor_once(0, snapshot);
        assert_int_equal(is_running(jobs[i]), i > 0);
    }
}

static void claim_ids(struct snapshot *snapshot, const char *user, int first, int count)
{
    for (int i = first; i < first + count; i++) {
        g_autofree char *job = g_strdup_printf("%d", i);

        bare(snapshot, i, job, user, 1)->running = false;
    }
}

static uint64_t dropped(void)
{
    struct vitals vitals = {0};

    archive__add_vitals(archive, &vitals);
    return vitals.dropped_processes;
}

/* The directory is gone, which spares the writing. */
TEST(a_user_invents_only_so_many_ids)
{
    g_autofree char *directory = in_folder("gone");
    struct snapshot *snapshot = snapshot_at(10);

    archive = archive__open(directory, NULL);
    assert_int_equal(rmdir(directory), 0);
    claim_ids(snapshot, "eve", 1, ALLOWANCE_AT_ONCE + 7);
    claim_ids(snapshot, "ada", 5000, 1);
    ended(snapshot, 6000, "from a cgroup", "eve", 1);
    add(snapshot);
    assert_int_equal(dropped(), 7);

    snapshot = snapshot_at(20);
    claim_ids(snapshot, "eve", 7000, 10 * ALLOWANCE_PER_SECOND + 1);
    add(snapshot);
    assert_int_equal(dropped(), 8);
    assert_false(archive__close(archive, PATIENCE_NS, NULL));
}

TEST(a_job_that_was_refused_at_first_is_not_complete)
{
    struct snapshot *snapshot = snapshot_at(10);

    claim_ids(snapshot, "ada", 1, ALLOWANCE_AT_ONCE);
    bare(snapshot, 9000, "refused", "ada", 1)->running = false;
    snapshot__add_job(snapshot, "refused", getuid());
    for (guint i = 0; i < snapshot->profile->processes->len; i++)
        own(snapshot->profile->processes->pdata[i]);
    add(snapshot);
    snapshot = snapshot_at(20);
    call(snapshot, own(bare(snapshot, 9001, "refused", "ada", 11)), "dgemm_", 1);
    add(snapshot);
    close_archive();
    assert_false(is_complete("refused"));
}

TEST(a_loss_is_a_gap_in_every_job_that_may_have_been_alive)
{
    static const struct {
        const char *job;
        int work_s, first_s, last_s; /* when it is seen to work, and to be alive */
        bool complete;
    } jobs[] = {{"over", 10, 0, 0, true},
                {"ending", 10, 10, 20, false},
                {"preparing", 120, 10, 110, false},
                {"soon", 40, 0, 0, false},
                {"later", 120, 0, 0, true}};

    for (int seconds = 10; seconds <= 120; seconds += 10) {
        struct snapshot *snapshot = snapshot_at(seconds);

        snapshot->health.lost_events = seconds >= 30;
        for (size_t i = 0; i < G_N_ELEMENTS(jobs); i++) {
            if (seconds >= jobs[i].first_s && seconds <= jobs[i].last_s)
                snapshot__add_job(snapshot, jobs[i].job, EVERY_USER);
            if (seconds != jobs[i].work_s)
                continue;

            struct process *process = own(bare(snapshot, 1, jobs[i].job, "ada", seconds - 1));
            process->running = false;
            call(snapshot, process, "dgemm_", 2);
        }
        add(snapshot);
    }
    close_archive();
    for (size_t i = 0; i < G_N_ELEMENTS(jobs); i++)
        assert_int_equal(is_complete(jobs[i].job), jobs[i].complete);
}

TEST(a_job_that_comes_back_may_have_had_a_step_in_a_loss)
{
    monitor_once(0, finished_job("back", 30));
    for (int seconds = 100; seconds <= 300; seconds += 100) {
        struct snapshot *snapshot = snapshot_at(seconds);

        snapshot->health.lost_processes = 1;
        if (seconds == 300)
            call(snapshot, own(ended(snapshot, 1, "back", "ada", 290)), "dgemm_", 12);
        add(snapshot);
    }
    close_archive();
    assert_int_equal(saved_calls("back"), 42);
    assert_false(is_complete("back"));
}

TEST(the_work_of_a_process_that_leaves_stays_and_counts_once)
{
    for (int seconds = 10; seconds <= 40; seconds += 10) {
        struct snapshot *snapshot = snapshot_at(seconds);

        snapshot__add_job(snapshot, "left", EVERY_USER);
        if (seconds == 10 || seconds == 30)
            call(snapshot, own(running(snapshot, 1, "left", "ada", 4)), "dgemm_", seconds);
        add(snapshot);
    }
    close_archive();
    assert_int_equal(saved_calls("left"), 30);
}

TEST(a_restart_joins_only_the_program_that_ran_on)
{
    struct snapshot *snapshot = snapshot_at(10);

    call(snapshot, own(ended(snapshot, 5, "exec", "ada", 2)), "dgemm_", 1);
    call(snapshot, own(running(snapshot, 5, "exec", "ada", 6)), "dgemm_", 10);
    monitor_once(0, snapshot);

    snapshot = snapshot_at(10);
    call(snapshot, own(ended(snapshot, 5, "exec", "ada", 0)), "dgemm_", 100);
    call(snapshot, own(running(snapshot, 5, "exec", "ada", 6)), "dgemm_", 1000);
    monitor_once(11, snapshot);
    assert_int_equal(saved_processes("exec"), 3);

    snapshot = snapshot_at(10);
    struct process *other = own(running(snapshot, 5, "exec", "ada", 0));
    other->executable[1] = 'x';
    call(snapshot, other, "dgemm_", 10000);
    monitor_once(22, snapshot);
    assert_int_equal(saved_processes("exec"), 4);
    assert_int_equal(saved_calls("exec"), 11111);
}

TEST(a_process_with_a_gap_and_no_library_leaves_its_job_incomplete)
{
    struct snapshot *snapshot = finished_job("shell", 3);

    process__add_gap(own(bare(snapshot, 2, "shell", "ada", 1)),
                     &(struct gap){PROFILE_NONE, PROFILE_NONE, GAP_TABLE_FULL, false, 0, SECOND});
    monitor_once(0, snapshot);
    assert_false(is_complete("shell"));
}

#define WITH_ARCHIVE(test) cmocka_unit_test_setup(test, open_archive)

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_its_user_or_its_cgroup_keeps_a_job_running),
        cmocka_unit_test(a_user_invents_only_so_many_ids),
        WITH_ARCHIVE(a_job_that_was_refused_at_first_is_not_complete),
        WITH_ARCHIVE(a_loss_is_a_gap_in_every_job_that_may_have_been_alive),
        WITH_ARCHIVE(a_job_that_comes_back_may_have_had_a_step_in_a_loss),
        WITH_ARCHIVE(the_work_of_a_process_that_leaves_stays_and_counts_once),
        cmocka_unit_test(a_restart_joins_only_the_program_that_ran_on),
        cmocka_unit_test(a_process_with_a_gap_and_no_library_leaves_its_job_incomplete),
    };

    /* Hundreds of files are synced, which takes seconds on a disk. */
    if (!access("/dev/shm", W_OK))
        g_setenv("TMPDIR", "/dev/shm", TRUE);
    return cmocka_run_group_tests(tests, make_folder, remove_folder);
}
