/* What is saved comes back, and a save that fails harms nothing. */
#include "folder.h"
#include "profile/record.h"
#include "profile/store.h"
#include "seeded.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

/* From that member to the end of the struct, where there is no padding. */
#define assert_same_from(one, other, type, member)                                                 \
    assert_memory_equal(&(one)->member, &(other)->member,                                          \
                        sizeof(struct type) - offsetof(struct type, member))
#define assert_same(one, other, member) assert_true((one)->member == (other)->member)
#define assert_same_text(one, other, member) assert_false(g_strcmp0((one)->member, (other)->member))

static void compare_runs(const struct run *one, const struct run *other)
{
    assert_same_text(one, other, host);
    assert_same_text(one, other, subject);
    assert_same_text(one, other, targets);
    assert_same_text(one, other, backend);
    assert_memory_equal(&one->started, &other->started,
                        offsetof(struct run, notes) - offsetof(struct run, started));
    assert_same(one, other, notes->len);
    assert_same_text(one, other, notes->pdata[0]);
}

static void compare_threads(const struct thread *one, const struct thread *other)
{
    assert_same(one, other, tid);
    assert_same(one, other, count);
    assert_same(one, other, worker);
    assert_same(one, other, run_ns);
    assert_same(one, other, tallies->len);
    assert_same(one, other, untied->len);
    for (guint i = 0; i < one->tallies->len; i++) {
        const struct tally *left = &g_array_index(one->tallies, struct tally, i);
        const struct tally *right = &g_array_index(other->tallies, struct tally, i);

        assert_same(left, right, routine);
        assert_same_from(left, right, tally, calls);
    }
    for (guint i = 0; i < one->untied->len; i++) {
        const struct library_time *left = &g_array_index(one->untied, struct library_time, i);
        const struct library_time *right = &g_array_index(other->untied, struct library_time, i);

        assert_same(left, right, library);
        assert_same_from(left, right, library_time, time);
    }
}

static void compare_processes(const struct process *one, const struct process *other)
{
    assert_same(one, other, pid);
    assert_same(one, other, count);
    assert_same(one, other, run);
    assert_same(one, other, rank);
    assert_same(one, other, overhead_ns);
    assert_same(one, other, lost_calls);
    assert_same(one, other, lost_threads);
    assert_same_text(one, other, comm);
    assert_same_text(one, other, host);
    assert_same_text(one, other, job);
    assert_same(one, other, gaps->len);
    assert_same(one, other, threads->len);
    for (guint i = 0; i < one->gaps->len; i++) {
        const struct gap *left = &g_array_index(one->gaps, struct gap, i);
        const struct gap *right = &g_array_index(other->gaps, struct gap, i);

        assert_same(left, right, library);
        assert_same(left, right, routine);
        assert_same(left, right, reason);
        assert_same(left, right, sampled);
        assert_same_from(left, right, gap, from_ns);
    }
    for (guint i = 0; i < one->threads->len; i++)
        compare_threads(one->threads->pdata[i], other->threads->pdata[i]);
}

static void assert_holds(const char *path, const struct profile *one)
{
    g_autoptr(GError) error = NULL;
    AUTO_PROFILE other = profile__load(path, &error);

    g_assert_no_error(error);
    assert_same(one, other, runs->len);
    assert_same(one, other, libraries->len);
    assert_same(one, other, routines->len);
    assert_same(one, other, processes->len);
    for (guint i = 0; i < one->runs->len; i++)
        compare_runs(one->runs->pdata[i], other->runs->pdata[i]);
    for (guint i = 0; i < one->libraries->len; i++)
        assert_same_text(one, other, libraries->pdata[i]);
    for (guint i = 0; i < one->routines->len; i++) {
        const struct routine *left = one->routines->pdata[i], *right = other->routines->pdata[i];

        assert_same_text(left, right, name);
        assert_same_text(left, right, group);
        assert_same(left, right, library);
    }
    for (guint i = 0; i < one->processes->len; i++)
        compare_processes(one->processes->pdata[i], other->processes->pdata[i]);
}

static void assert_no_temporary_file(void)
{
    g_autoptr(GDir) entries = g_dir_open(folder, 0, NULL);

    for (const char *name; (name = g_dir_read_name(entries));)
        assert_int_not_equal(name[0], '.');
}

/* Fewer seeds, since each save waits for the disk. */
TEST(any_profile_comes_back_as_it_was)
{
    g_autofree char *path = in_folder("any.peak");

    for (guint32 seed = 0; seed < SEEDS / 3; seed++) {
        AUTO_PROFILE profile = any_profile(seed, 63);

        if (seed % 2 && profile->processes->len)
            profile__fold_process(profile, g_ptr_array_steal_index(profile->processes, 0));
        profile__merge(profile, any_profile(seed + SEEDS, 63));
        assert_true(profile__save(profile, path, NULL));
        assert_holds(path, profile);
    }
}

TEST(text_past_the_limit_is_cut_and_the_file_still_opens)
{
    g_autofree char *path = in_folder("long.peak");
    AUTO_PROFILE profile = example("node1");
    struct run *run = first_run(profile);
    char **texts[] = {&run->host, &run->subject, &run->targets, &run->backend};

    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++) {
        g_free(*texts[i]);
        *texts[i] = g_strnfill(STORE_MAX_LINE, '\1');
    }
    assert_true(profile__save(profile, path, NULL));

    AUTO_PROFILE loaded = profile__load(path, NULL);
    assert_non_null(loaded);
    assert_int_equal(strlen(first_run(loaded)->subject), STORE_MAX_TEXT);
}

TEST(a_failed_write_leaves_the_old_file_whole)
{
    g_autofree char *path = in_folder("old.peak");
    g_autoptr(GError) error = NULL;
    AUTO_PROFILE old = any_profile(1, 40);
    AUTO_PROFILE new = any_profile(2, 40);
    struct rlimit limit;

    assert_true(profile__save(old, path, NULL));
    signal(SIGXFSZ, SIG_IGN);
    getrlimit(RLIMIT_FSIZE, &limit);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){100, limit.rlim_max});
    bool saved = profile__save(new, path, &error);
    setrlimit(RLIMIT_FSIZE, &limit);
    assert_false(saved);
    assert_contains(error->message, "old.peak': File too large");
    assert_holds(path, old);
    assert_no_temporary_file();
}

TEST(a_link_stays_and_its_target_is_made_or_replaced)
{
    g_autofree char *link = in_folder("link"), *target = in_folder("target.peak");

    assert_int_equal(symlink("target.peak", link), 0);
    for (guint32 seed = 1; seed <= 2; seed++) {
        AUTO_PROFILE profile = any_profile(seed, 40);

        assert_true(profile__save(profile, link, NULL));
        assert_true(g_file_test(link, G_FILE_TEST_IS_SYMLINK));
        assert_holds(target, profile);
    }
}

TEST(a_private_file_stays_private)
{
    g_autofree char *path = in_folder("private.peak");
    AUTO_PROFILE profile = example("node1");
    struct stat status;

    umask(022);
    close(creat(path, 0600));
    assert_true(profile__save(profile, path, NULL));
    assert_int_equal(stat(path, &status), 0);
    assert_int_equal(status.st_mode & ACCESSPERMS, 0600);
}

TEST(a_pipe_and_a_device_are_written_in_place)
{
    g_autofree char *path = in_folder("pipe");
    AUTO_PROFILE profile = example("node1");
    struct stat status;
    char magic[2];

    assert_int_equal(mkfifo(path, 0600), 0);
    assert_true(profile__can_save(path, NULL));

    int reader = open(path, O_RDONLY | O_NONBLOCK);
    assert_true(profile__save(profile, path, NULL));
    assert_int_equal(read(reader, magic, 2), 2);
    assert_memory_equal(magic, "\x1f\x8b", 2);
    close(reader);

    /* After the pipe, so that a fault stops the test before root can replace the device. */
    assert_true(profile__save(profile, "/dev/null", NULL));
    assert_int_equal(stat("/dev/null", &status), 0);
    assert_true(S_ISCHR(status.st_mode));
}

TEST(the_check_names_the_cause_and_leaves_nothing)
{
    g_autofree char *good = in_folder("good.peak"), *bad = in_folder("absent/bad.peak");
    g_autoptr(GError) absent = NULL;
    g_autoptr(GError) directory = NULL;

    assert_true(profile__can_save(good, NULL));
    assert_false(g_file_test(good, G_FILE_TEST_EXISTS));
    assert_false(profile__can_save(bad, &absent));
    assert_contains(absent->message, "create its directory");
    assert_false(profile__can_save(folder, &directory));
    assert_contains(directory->message, "Is a directory");
    assert_no_temporary_file();
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_profile_comes_back_as_it_was),
        cmocka_unit_test(text_past_the_limit_is_cut_and_the_file_still_opens),
        cmocka_unit_test(a_failed_write_leaves_the_old_file_whole),
        cmocka_unit_test(a_link_stays_and_its_target_is_made_or_replaced),
        cmocka_unit_test(a_private_file_stays_private),
        cmocka_unit_test(a_pipe_and_a_device_are_written_in_place),
        cmocka_unit_test(the_check_names_the_cause_and_leaves_nothing),
    };

    return cmocka_run_group_tests(tests, make_folder, remove_folder);
}
