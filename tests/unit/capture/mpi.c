/* The places of MPI's arguments, against MPICH's headers; and what launchers tell. */
#include "capture/mpi_launch.h"
#include "capture/mpi_signatures.h"
#include "targets/targets.h"
#include "unit.h"

#include <unistd.h>

#define HEADERS "/usr/include/x86_64-linux-gnu/mpich/"

static char *read_headers(void)
{
    static const char *const names[] = {HEADERS "mpi.h", HEADERS "mpi_proto.h", HEADERS "mpio.h"};
    GString *all = g_string_new(NULL);

    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        g_autofree char *text = NULL;

        if (g_file_get_contents(names[i], &text, NULL, NULL))
            g_string_append(all, text);
    }
    return g_string_free(all, FALSE);
}

static char **parameters_of(const char *headers, const char *name)
{
    g_autofree char *opening = g_strdup_printf("\nint %s(", name);
    const char *start = strstr(headers, opening);

    if (!start) {
        fail_msg("no prototype of %s", name);
        return NULL;
    }
    start += strlen(opening);

    g_autofree char *list = g_strndup(start, strcspn(start, ")"));
    return g_regex_split_simple("\\s*,\\s*", list, 0, 0);
}

static void expect(const char *name, char **parameters, uint8_t place, const char *pattern)
{
    if (place != NO_ARGUMENT && (place >= g_strv_length(parameters) ||
                                 !g_regex_match_simple(pattern, parameters[place], 0, 0)))
        fail_msg("argument %u of %s does not fit %s", place, name, pattern);
}

static void expect_data(const char *name, char **parameters, const struct mpi_data *data,
                        unsigned count_size)
{
    bool is_array = data->extent >= EXTENT_OWN;
    g_autofree char *count = g_strdup_printf(
        "%s +\\w*counts?%s$", count_size == 8 ? "MPI_Count" : "int", is_array ? "\\[\\]" : "");

    if (data->extent == EXTENT_NONE)
        return;
    expect(name, parameters, data->count, count);
    expect(name, parameters, data->type,
           data->extent == EXTENT_SUM_TYPED ? "MPI_Datatype +\\w+\\[\\]" : "MPI_Datatype +\\w+$");
}

static void check_routine(const char *name, char **parameters)
{
    struct mpi_signature signature = mpi_signatures__get(mpi_signatures__number(name));
    unsigned last = g_strv_length(parameters) - 1;

    expect_data(name, parameters, &signature.data, signature.count_size);
    expect_data(name, parameters, &signature.in_place, signature.count_size);
    expect(name, parameters, signature.buffer, strstr(name, "catter") ? "recvbuf" : "sendbuf");
    expect(name, parameters, signature.peer, "^int (dest|source|root|target_rank)$");
    expect(name, parameters, signature.tag, "^int (send)?tag$");
    expect(name, parameters, signature.comm, "^MPI_Comm \\w+$");
    expect(name, parameters, signature.new_comm, "^MPI_Comm \\* ?newcomm$");
    expect(name, parameters, signature.status, "^MPI_Status");
    expect(name, parameters, signature.request, "^MPIO?_Request \\*");
    expect(name, parameters, signature.requests, "^MPI_(Request|Comm) (\\*|\\w+\\[)");
    expect(name, parameters, signature.request_count, "^int (in)?count$");
    expect(name, parameters, signature.flag, "flag$");
    expect(name, parameters, signature.done_count, "outcount$");
    expect(name, parameters, signature.indices, "ind(x|ex|ices)");
    expect(name, parameters, signature.partitions, "^int partitions$");
    /* A request that was made unseen could be taken for an earlier one. */
    if (last && g_regex_match_simple("_Request \\*", parameters[last], 0, 0) &&
        signature.request != last)
        fail_msg("%s makes a request", name);
}

static void every_routine_fits_its_prototype(void **state G_GNUC_UNUSED)
{
    g_autofree char *headers = read_headers();

    if (!*headers) {
        print_message("MPICH's headers are not installed\n");
        g_clear_pointer(&headers, g_free);
        skip();
        return;
    }

    struct targets *targets = targets__new();
    assert_true(targets__add_groups(targets, "MPI", "-g", NULL));

    g_autoptr(GPtrArray) names = targets__expand(targets);
    assert_true(names->len > 300);
    for (unsigned i = 0; i < names->len; i++) {
        g_auto(GStrv) parameters = parameters_of(headers, names->pdata[i]);

        check_routine(names->pdata[i], parameters);
    }
    targets__free(targets);
}

static void launchers_name_their_world(void **state G_GNUC_UNUSED)
{
    char *slurm[] = {"SLURM_JOB_ID=12", "SLURM_STEP_ID=3", "PMI_SIZE=64", NULL};
    char *mpirun[] = {"SLURM_JOB_ID=12", "SLURM_STEP_ID=0", "PMIX_NAMESPACE=77", "PMI_SIZE=-1",
                      NULL};
    g_autofree char *step = mpi_launch__world(getpid(), slurm);
    g_autofree char *name_space = mpi_launch__world(getpid(), mpirun);

    assert_string_equal(step, "slurm 12.3");
    assert_string_equal(name_space, "pmix 77");
    assert_null(mpi_launch__world(getpid(), &slurm[1]));
    assert_int_equal(mpi_launch__size(slurm), 64);
    assert_int_equal(mpi_launch__size(mpirun), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_routine_fits_its_prototype),
        cmocka_unit_test(launchers_name_their_world),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
