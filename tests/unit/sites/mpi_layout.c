/* Offsets that are learnt from an MPI library's code. */
#include "support.h"

#include "sites/mpi_layout.h"

#include <stdio.h>

#define OPEN_MPI LIBRARIES "libmpi.so.40"
#define MPICH LIBRARIES "libmpich.so.12"
#define LOOKALIKE "$FIXTURES/../../../programs/mpi/lookalike.c"

static struct mpi_library read_library(const char *path)
{
    g_auto(planned_file) file = plan_file(path, NULL);

    return mpi_layout__read(file.binary);
}

static void expect_offsets(const char *path, const char *expected)
{
    struct mpi_layout layout = read_library(path).layout;
    g_autofree char *found =
        g_strdup_printf("%u %u %u %u %u", layout.type_size, layout.comm_rank, layout.comm_local,
                        layout.comm_peers, layout.group_size);

    assert_int_equal(layout.abi, ABI_OPEN_MPI);
    assert_string_equal(found, expected);
}

static void open_mpi_agrees_with_its_private_headers(G_GNUC_UNUSED void **state)
{
    static const char source[] =
        "#include <ompi_config.h>\n"
        "#include <ompi/communicator/communicator.h>\n"
        "#include <ompi/datatype/ompi_datatype.h>\n"
        "#define COMM(field) offsetof(ompi_communicator_t, field)\n"
        "int main(void) { printf(\"%zu %zu %zu %zu %zu\", offsetof(opal_datatype_t, size),\n"
        "    COMM(c_my_rank), COMM(c_local_group), COMM(c_remote_group),\n"
        "    offsetof(ompi_group_t, grp_proc_count)); }\n";

    require_file(LIBRARIES "openmpi/include/openmpi/ompi_config.h");
    assert_true(g_file_set_contents("offsets.c", source, -1, NULL));

    g_autofree char *expected = shell("mpicc.openmpi -O1 -w -o offsets offsets.c && ./offsets");
    expect_offsets(OPEN_MPI, expected);
}

static void any_compiler_will_do(G_GNUC_UNUSED void **state)
{
    static const char *const compilers[] = {"gcc -O0", "gcc -O2 -fcf-protection",
                                            "gcc -O1 -fstack-protector-all", "clang -O0",
                                            "clang -O2"};

    for (size_t i = 0; i < G_N_ELEMENTS(compilers); i++) {
        RUN("%s -o lookalike " LOOKALIKE, compilers[i]);
        expect_offsets("lookalike", "56 100 112 104 24");
    }
}

static void an_answer_that_is_no_plain_field_is_unknown(G_GNUC_UNUSED void **state)
{
    static const char *const answers[] = {"type->size * 2", "type->size + 1",
                                          "type->head[0] ? type->size : *(const long *)type"};

    for (size_t i = 0; i < G_N_ELEMENTS(answers); i++) {
        RUN("sed 's/= type->size;/= %s;/' " LOOKALIKE " | gcc -O2 -xc -o odd -", answers[i]);
        expect_offsets("odd", "0 100 112 104 24");
    }
}

static void other_files_have_no_abi(G_GNUC_UNUSED void **state)
{
    assert_int_equal(read_library(REFERENCE_BLAS).layout.abi, ABI_UNKNOWN);
}

/* Whatever the code is, the walk ends, and yields no field outside an object. */
static void damaged_code_is_survived(G_GNUC_UNUSED void **state)
{
    struct mpi_library intact = read_library(MPICH);
    g_autoptr(GRand) random = g_rand_new_with_seed(7);
    unsigned changed = 0;

    assert_int_equal(intact.layout.abi, ABI_MPICH);
    assert_true(intact.layout.comm_rank && intact.layout.type_size);
    RUN("cp " MPICH " damaged.so");

    g_auto(planned_file) file = plan_file("damaged.so", NULL);
    int fd = open("damaged.so", O_RDWR | O_CLOEXEC);
    for (int i = 0; i < 150; i++) {
        off_t place = (off_t)intact.code_offset + g_rand_int_range(random, 0, 512);
        uint8_t before, after = g_rand_int(random);

        assert_true(pread(fd, &before, 1, place) == 1 && pwrite(fd, &after, 1, place) == 1);

        struct mpi_layout layout = mpi_layout__read(file.binary).layout;
        assert_true(!layout.comm_rank || layout.comm_rank < layout.comms.stride);
        changed += layout.comm_rank != intact.layout.comm_rank;
        assert_int_equal(pwrite(fd, &before, 1, place), 1);
    }
    close(fd);
    assert_true(changed > 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(open_mpi_agrees_with_its_private_headers),
        cmocka_unit_test(any_compiler_will_do),
        cmocka_unit_test(an_answer_that_is_no_plain_field_is_unknown),
        cmocka_unit_test(other_files_have_no_abi),
        cmocka_unit_test(damaged_code_is_survived),
    };

    return cmocka_run_group_tests(tests, enter_scratch, leave_scratch);
}
