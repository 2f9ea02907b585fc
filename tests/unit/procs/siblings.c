/* Whether a launcher started other copies of peak-bpf, and the file that each gets. */
#include "procs/siblings.h"
#include "unit.h"

#include <unistd.h>

#define OPEN_MPI "OMPI_COMM_WORLD_RANK=3 OMPI_COMM_WORLD_SIZE=8 "
#define BATCH "SLURM_JOB_ID=77 SLURM_PROCID=0 SLURM_NTASKS=8 "
#define STEP "SLURM_JOB_ID=77 SLURM_STEP_ID=2 SLURM_STEP_NUM_NODES=4 "

/* The name, with HOST for this host's, or else the error. The caller owns it. */
static char *name_in(const char *variables, const char *pattern, bool as_glob)
{
    g_auto(GStrv) environment = g_strsplit(variables, " ", 0);
    struct siblings siblings = siblings__find(environment);
    g_autoptr(GError) error = NULL;
    char *name = siblings__file_name(&siblings, pattern, environment, as_glob, &error);

    return name ?: g_strdup(error->message);
}

static void expect(const char *variables, const char *pattern, const char *expected)
{
    g_autofree char *name = name_in(variables, pattern, false);
    g_autoptr(GString) wanted = g_string_new(expected);

    g_string_replace(wanted, "HOST", g_get_host_name(), 0);
    assert_string_equal(name, wanted->str);
}

TEST(alone_it_keeps_its_name)
{
    expect("", "a.peak", "a.peak");
    expect("OMPI_COMM_WORLD_RANK=0 OMPI_COMM_WORLD_SIZE=1", "a.peak", "a.peak");
    expect(BATCH, "a-%j.peak", "a-77.peak");
    expect(STEP "SLURM_PROCID=0 SLURM_STEP_NUM_TASKS=1", "a.peak", "a.peak");
    expect(STEP "SLURM_PROCID=0 SLURM_STEP_NUM_TASKS=8 SLURM_PTY_PORT=1", "a.peak", "a.peak");
}

TEST(each_rank_gets_its_own)
{
    expect(OPEN_MPI, "a.peak", "a.3.peak");
    expect(OPEN_MPI BATCH, "a.peak", "a.3.peak");
    expect("OMPI_COMM_WORLD_RANK=0 OMPI_COMM_WORLD_SIZE=2", "a.peak", "a.0.peak");
    expect("PMI_RANK=0 PMI_SIZE=2 MPI_LOCALRANKID=0 " BATCH, "a.peak", "a.0.peak");
    expect("PMIX_RANK=0", "a.peak", "a.0.peak");
    expect("PMIX_RANK=0 " BATCH, "a.peak", "a.0.peak");
    expect(STEP "SLURM_PROCID=0 SLURM_STEP_NUM_TASKS=8", "%j.%s.peak", "77.2.0.peak");
    expect(OPEN_MPI, "d.e/a", "d.e/a.3");
    expect(OPEN_MPI, "d/.a", "d/.a.3");
    expect(OPEN_MPI, "a%%r", "a%r.3");
    expect(OPEN_MPI, "%r/a.peak", "3/a.peak");
    expect(OPEN_MPI, "/dev/null", "/dev/null");
    expect(OPEN_MPI, "/dev/stdout", "/dev/stdout");
}

TEST(the_host_is_enough_only_for_one_on_each_node)
{
    expect(STEP "SLURM_PROCID=1 SLURM_STEP_NUM_TASKS=4", "%h.peak", "HOST.peak");
    expect(STEP "SLURM_PROCID=1 SLURM_STEP_NUM_TASKS=4", "a.peak", "a.1.peak");
    expect(STEP "SLURM_PROCID=1 SLURM_STEP_NUM_TASKS=5", "%h.peak", "HOST.1.peak");
    expect(OPEN_MPI "OMPI_COMM_WORLD_LOCAL_SIZE=1", "a.%h", "a.HOST");
    expect(OPEN_MPI "OMPI_COMM_WORLD_LOCAL_SIZE=2", "a.%h", "a.HOST.3");
    expect("PMIX_RANK=1", "%h", "HOST.1");
}

TEST(a_pid_is_enough_only_with_the_host)
{
    g_autofree char *with_host = g_strdup_printf("HOST-%d", getpid());
    g_autofree char *without = g_strdup_printf("%d.3", getpid());

    expect(OPEN_MPI, "%h-%p", with_host);
    expect(OPEN_MPI, "%p", without);
}

TEST(a_glob_takes_in_all_siblings)
{
    g_autofree char *added = name_in(OPEN_MPI BATCH, "a-%j.peak", true);
    g_autofree char *given = name_in(OPEN_MPI, "%h/%r", true);

    assert_string_equal(added, "a-77.*.peak");
    assert_string_equal(given, "*/*");
}

TEST(a_value_names_no_other_folder)
{
    expect("PBS_JOBID=../x", "%j.peak", ".._x.peak");
    expect("PBS_JOBID=..", "%j/a", "__/a");
}

TEST(what_cannot_be_expanded_is_an_error)
{
    static const char *const cases[][2] = {{"%r", "%r needs a rank"},
                                           {"%j", "%j needs a job"},
                                           {"%s", "%s needs a step"},
                                           {"%x", "must be followed by"},
                                           {"100%", "must be followed by"}};

    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *message = name_in("", cases[i][0], false);

        assert_non_null(strstr(message, cases[i][1]));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(alone_it_keeps_its_name),
        cmocka_unit_test(each_rank_gets_its_own),
        cmocka_unit_test(the_host_is_enough_only_for_one_on_each_node),
        cmocka_unit_test(a_pid_is_enough_only_with_the_host),
        cmocka_unit_test(a_glob_takes_in_all_siblings),
        cmocka_unit_test(a_value_names_no_other_folder),
        cmocka_unit_test(what_cannot_be_expanded_is_an_error),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
