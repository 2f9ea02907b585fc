/* From snapshots to jobs' files. */
#include "archives.h"
#include "monitor/job.h"

#include <sys/stat.h>

TEST(a_file_holds_its_job_and_nothing_else)
{
    struct snapshot *snapshot = finished_job("1", 30);
    struct process *other = own(ended(snapshot, 2, "2", "ada", 0));
    g_autofree char *path = path_of("1");
    struct stat status;

    add_calls(other->threads->pdata[0], routine_in(snapshot->profile, "/secret.so", "hidden"), 1,
              1);
    g_ptr_array_add(first_run(snapshot->profile)->notes, g_strdup("/secret.so is odd."));
    monitor_once(0, snapshot);

    AUTO_PROFILE profile = load("1");
    assert_int_equal(calls_in(profile), 30);
    assert_int_equal(profile->libraries->len, 1);
    assert_int_equal(first_run(profile)->notes->len, 0);
    assert_int_equal(first_run(profile)->wall_ns, 6 * SECOND);
    assert_int_equal(first_run(profile)->started, 1700000004);
    assert_string_equal(first_run(profile)->subject, "job 1");
    assert_int_equal(stat(path, &status), 0);
    assert_int_equal(status.st_mode, S_IFREG | 0600);
}

TEST(a_process_that_runs_across_restarts_is_one_with_a_gap)
{
    for (int life = 0; life < 3; life++) {
        struct snapshot *snapshot = snapshot_at(10);
        struct process *process = own(running(snapshot, 5, "3", "ada", life ? 0 : 4));

        process->running = life < 2;
        call(snapshot, process, "dgemm_", 100);
        if (life == 2)
            g_hash_table_remove_all(snapshot->jobs);
        monitor_once(life * 10.25, snapshot);

        AUTO_PROFILE profile = load("3");
        assert_int_equal(calls_in(profile), 100 * (life + 1));
        assert_int_equal(first_run(profile)->notes->len, life < 2);
    }

    AUTO_PROFILE profile = load("3");
    AUTO_SUMMARY summary = summary__of_profile(profile);
    const struct process *process = profile->processes->pdata[0];

    assert_int_equal(summary->processes, 1);
    assert_int_equal(summary->threads, 1);
    assert_int_equal(summary->wall_ns, 26500 * MILLISECOND);
    assert_int_equal(summary->run_ns, 26 * SECOND);
    assert_false(row_of(summary, "dgemm_")->complete);
    assert_int_equal(process->gaps->len, 1);
    assert_int_equal(g_array_index(process->gaps, struct gap, 0).from_ns, 6 * SECOND);
    assert_int_equal(g_array_index(process->gaps, struct gap, 0).length_ns, 500 * MILLISECOND);
}

/* Once a monitor has saved a finished job it forgets it, so a second one stands for it here. */
TEST(a_job_that_comes_back_keeps_what_it_had)
{
    struct snapshot *snapshot = snapshot_at(100);

    monitor_once(0, finished_job("4", 30));
    call(snapshot, own(ended(snapshot, 1, "4", "ada", 90)), "dgemm_", 12);
    monitor_once(0, snapshot);

    AUTO_PROFILE profile = load("4");
    AUTO_SUMMARY summary = summary__of_profile(profile);
    assert_int_equal(calls_in(profile), 42);
    assert_true(row_of(summary, "dgemm_")->complete);
    assert_int_equal(summary->processes, 2);
    assert_int_equal(summary->wall_ns, 96 * SECOND);
}

TEST(nothing_that_is_in_the_way_is_used_or_changed)
{
    g_autofree char *target = path_of("target");
    g_autofree char *symbolic = path_of("symbolic");
    g_autofree char *hard = path_of("hard");
    g_autofree char *directory = path_of("directory");
    g_autofree char *fifo = path_of("fifo");
    g_autofree char *damaged = path_of("damaged");
    static const char *const jobs[] = {"symbolic", "hard", "directory", "fifo", "damaged"};

    monitor_once(0, finished_job("target", 1000));
    assert_false(symlink(target, symbolic) || link(target, hard) || mkdir(directory, 0700) ||
                 mkfifo(fifo, 0600) || !g_file_set_contents(damaged, "\x1f\x8b...", -1, NULL));
    for (size_t i = 0; i < G_N_ELEMENTS(jobs); i++) {
        monitor_once(20, finished_job(jobs[i], 7));
        assert_int_equal(saved_calls(jobs[i]), 7);
    }
    assert_int_equal(saved_calls("target"), 1000);
}

TEST(a_file_that_is_too_large_to_read_stays_among_the_jobs_files)
{
    struct job_file file = {folder, "large", "node1", getuid()};
    g_autofree char *prefix = g_strdup_printf("large@%u@node1@", getuid());
    struct saved_job saved;
    unsigned found = 0;

    monitor_once(0, finished_job("large", 1));
    assert_true(job_file__load(&file, 1000, &saved, NULL));
    assert_null(saved.profile);

    g_autoptr(GDir) entries = g_dir_open(folder, 0, NULL);
    for (const char *name; (name = g_dir_read_name(entries));)
        found += g_str_has_prefix(name, prefix) && g_str_has_suffix(name, ".peak");
    assert_int_equal(found, 1);
}

TEST(any_id_has_a_plain_name_of_its_own)
{
    static const char letters[] = "a./-@%+ \n\xff";
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    g_autoptr(GHashTable) ids = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);

    for (int i = 0; i < 5000; i++) {
        int length = g_rand_int_range(random, 1, 6) + (i % 2 ? 250 : 0);
        char *id = g_strnfill(length, '/');

        for (int at = MAX(length - 5, 0); at < length; at++)
            id[at] = letters[g_rand_int_range(random, 0, sizeof(letters) - 1)];

        char *name = job_file__name(&(struct job_file){folder, id, id, UINT32_MAX - 1});
        assert_true(g_regex_match_simple("^[a%][-%+.\\w]*@\\d+@[-%+.\\w]+$", name, 0, 0));
        assert_in_range(strlen(name), 1, NAME_MAX - 32);
        assert_string_equal(g_hash_table_lookup(ids, name) ?: id, id);
        g_hash_table_insert(ids, name, id);
    }
}

TEST(jobs_wait_in_bounded_memory_for_a_directory_that_is_gone)
{
    g_autofree char *directory = in_folder("gone");
    struct archive *archive = archive__open(directory, NULL);
    struct snapshot *snapshot = snapshot_at(10);
    struct vitals vitals = {0};
    g_autoptr(GError) error = NULL;

    assert_int_equal(rmdir(directory), 0);
    for (int i = 1; i <= 3001; i++) {
        g_autofree char *job = g_strdup_printf("%d", i);

        ended(snapshot, i, job, i <= 3000 ? "eve" : "ada", 0);
    }
    g_hash_table_remove_all(snapshot->jobs);
    archive__add(archive, snapshot, EPOCH_NS);
    snapshot__free(snapshot);
    snapshot = snapshot_at(20);
    archive__add(archive, snapshot, EPOCH_NS);
    snapshot__free(snapshot);
    archive__add_vitals(archive, &vitals);
    assert_int_equal(vitals.unsaved_jobs, 1024 + 1);
    assert_int_equal(vitals.dropped_processes, 3000 - 1024);
    assert_false(archive__close(archive, PATIENCE_NS, &error));
    assert_contains(error->message, "1025 jobs");
}

static void add_novelties(struct snapshot *snapshot, struct process *process, int number)
{
    struct profile *profile = snapshot->profile;
    uint32_t routine = call(snapshot, process, "dgemm_", 1)->routine;
    struct shape shape = {.routine = routine, .names = "n", .sizes = {number}, .calls = 1};
    struct call_site site = {
        .routine = routine,
        .parent = PROFILE_NONE,
        .place = profile__place(profile, &(struct place){.library = 0, .offset = number}),
        .calls = 1};

    g_free(process->executable);
    process->executable = g_strdup_printf("/tmp/%d", number);
    process__add_detail(process, DETAIL_SHAPE, &shape);
    process__add_detail(process, DETAIL_CALL_SITE, &site);
}

TEST(a_long_job_stays_small_and_keeps_its_ranks_apart)
{
    enum {
        RANKS = 128,
        PROCESSES = 12000,
        EACH_TIME = 400
    };
    struct job *job = job__new("9", EPOCH_NS);
    uint64_t until_ns, shaped_calls = 0, ranks = 0, shapes = 0;

    for (int pid = 1; pid <= PROCESSES;) {
        struct snapshot *snapshot = snapshot_at(pid + 2);

        job__begin(job);
        for (int i = 0; i < EACH_TIME; i++, pid++) {
            struct process *process = ended(snapshot, pid, "9", "ada", pid < RANKS ? 2 : 1);

            process->rank = pid < RANKS ? pid : 0;
            add_novelties(snapshot, process, pid);
            job__add(job, process, snapshot->profile);
        }
        assert_true(job__end(job, true));
        snapshot__free(snapshot);
    }

    AUTO_PROFILE profile = job__profile(job, &until_ns);
    job__free(job);
    for (guint i = 0; i < profile->processes->len; i++) {
        const struct process *process = profile->processes->pdata[i];
        unsigned count;
        const struct shape *entries = process__details(process, DETAIL_SHAPE, &count);

        ranks += process->pid && process->rank > 0;
        shapes += count;
        while (count--)
            shaped_calls += entries[count].calls;
    }
    assert_int_equal(calls_in(profile), PROCESSES);
    assert_int_equal(shaped_calls, PROCESSES);
    assert_int_equal(ranks, RANKS - 1);
    assert_in_range(profile->processes->len, RANKS, 600);
    assert_in_range(shapes, RANKS, 2000);
    assert_in_range(profile->places->len, RANKS, 2000);
}

TEST(an_idle_job_is_not_saved_again)
{
    static const struct {
        uint64_t calls;
        bool goes_on, changed;
    } steps[] = {{1, true, true},  {1, true, false}, {2, true, true},  {0, true, true},
                 {0, true, false}, {0, false, true}, {0, false, false}};
    struct job *job = job__new("9", EPOCH_NS);

    for (size_t i = 0; i < G_N_ELEMENTS(steps); i++) {
        struct snapshot *snapshot = snapshot_at((double)i + 1);
        struct process *process = running(snapshot, 1, "9", "ada", 0);

        call(snapshot, process, "dgemm_", steps[i].calls);
        job__begin(job);
        if (steps[i].calls)
            job__add(job, process, snapshot->profile);
        assert_int_equal(job__end(job, steps[i].goes_on), steps[i].changed);
        snapshot__free(snapshot);
    }
    job__free(job);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_file_holds_its_job_and_nothing_else),
        cmocka_unit_test(a_process_that_runs_across_restarts_is_one_with_a_gap),
        cmocka_unit_test(a_job_that_comes_back_keeps_what_it_had),
        cmocka_unit_test(nothing_that_is_in_the_way_is_used_or_changed),
        cmocka_unit_test(a_file_that_is_too_large_to_read_stays_among_the_jobs_files),
        cmocka_unit_test(any_id_has_a_plain_name_of_its_own),
        cmocka_unit_test(jobs_wait_in_bounded_memory_for_a_directory_that_is_gone),
        cmocka_unit_test(a_long_job_stays_small_and_keeps_its_ranks_apart),
        cmocka_unit_test(an_idle_job_is_not_saved_again),
    };

    return cmocka_run_group_tests(tests, make_folder, remove_folder);
}
