#include "base/descriptor.h"
#include "procs/invoker.h"
#include "procs/labels.h"
#include "procs/launch.h"
#include "procs/proc.h"
#include "unit.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

#define LIST(...) ((char *[]){__VA_ARGS__, NULL})

TEST(sudo_gives_back_what_it_dropped_and_replaced)
{
    g_auto(GStrv) merged = invoker__merge_environments(
        LIST("PATH=/home/a/bin", "HOME=/home/a", "LD_LIBRARY_PATH=/opt/lib", "OMP_NUM_THREADS=8"),
        LIST("PATH=/usr/bin", "HOME=/scratch", "SUDO_UID=1000", "OMP_NUM_THREADS=2", "odd"),
        LIST("sudo", "HOME=/scratch", "OMP_NUM_THREADS=2", "peak-bpf"));

    assert_true(g_strv_equal((const char **)merged,
                             (const char **)LIST("PATH=/home/a/bin", "HOME=/scratch",
                                                 "LD_LIBRARY_PATH=/opt/lib", "OMP_NUM_THREADS=2")));
}

TEST(the_launcher_s_rank_beats_slurm_s)
{
    assert_int_equal(labels__rank(LIST("SLURM_PROCID=0", "PMI_RANK=7")), 7);
    assert_int_equal(labels__rank(LIST("PMI_RANK=x", "SLURM_PROCID=3")), 3);
    assert_int_equal(labels__rank(LIST("PMI_RANK=-1", "PMIX_RANK=99999999999")), -1);

    g_autofree char *job = labels__job(LIST("SLURM_JOB_ID=", "PBS_JOBID=12.head"));
    assert_string_equal(job, "12.head");
}

TEST(programs_are_found_inside_a_shell_command)
{
    g_autoptr(GPtrArray) programs = launch__programs(
        LIST("sh", "-c", "no-such-program;'/bin/cat' /etc/passwd"), LIST("PATH=/bin"));

    assert_int_equal(programs->len, 2);
    assert_string_equal(programs->pdata[0], "/bin/sh");
    assert_string_equal(programs->pdata[1], "/bin/cat");
}

TEST(our_own_code_is_found_and_opened)
{
    g_autoptr(GArray) mappings = proc__code_mappings(getpid());
    uint64_t address = (uintptr_t)proc__comm;
    struct stat opened = {0}, self = {0};

    for (unsigned i = 0; i < mappings->len; i++) {
        const struct code_mapping *mapping = &g_array_index(mappings, struct code_mapping, i);

        if (address >= mapping->start && address < mapping->end) {
            int fd = proc__open_mapped(getpid(), mapping);

            assert_return_code(fstat(fd, &opened), errno);
            close(fd);
        }
    }
    assert_return_code(stat("/proc/self/exe", &self), errno);
    assert_int_equal(opened.st_ino, self.st_ino);
}

TEST(a_fifo_is_never_opened)
{
    g_autofree char *folder = g_dir_make_tmp(NULL, NULL);
    g_autofree char *path = g_build_filename(folder, "libblas.so.3", NULL);

    assert_return_code(mkfifo(path, 0600), errno);
    assert_int_equal(descriptor__open_regular(path), -EINVAL);
    unlink(path);
    rmdir(folder);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sudo_gives_back_what_it_dropped_and_replaced),
        cmocka_unit_test(the_launcher_s_rank_beats_slurm_s),
        cmocka_unit_test(programs_are_found_inside_a_shell_command),
        cmocka_unit_test(our_own_code_is_found_and_opened),
        cmocka_unit_test(a_fifo_is_never_opened),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
