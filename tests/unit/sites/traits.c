/* Kinds of file, and signs of hazard. */
#include "support.h"

#include <glob.h>

#define CALLS(name) "void " name "(void); void f(void) { " name "(); }"
#define MAIN "int main(void) { return 0; }"
#define LIBRARY "gcc -shared -fPIC -xc"
#define PYTHON_ERROR                                                                               \
    "void PyErr_SetString(void), other(void); int xerbla_(void) { PyErr_SetString();"
#define OWN_BLAS "extern \"C\" void dgemm_() {} extern \"C\" void xerbla_()"

static void finds_signs_in_small_files(G_GNUC_UNUSED void **state)
{
    static const struct {
        const char *compiler, *source, *hazard;
    } cases[] = {
        {LIBRARY, CALLS("dgemm_"), NULL},
        {LIBRARY, "void xerbla_(void) {}", "overrides xerbla_"},
        {LIBRARY, "void scipy_LAPACKE_xerbla64_(void) {}", "overrides xerbla_"},
        {LIBRARY, "void xerbla_count(void) {}", NULL},
        {LIBRARY, PYTHON_ERROR "return 0; }", NULL},
        {LIBRARY, PYTHON_ERROR "other(); return 0; }", "overrides xerbla_"},
        {LIBRARY, CALLS("mkl_set_xerbla"), "installs a handler"},
        {LIBRARY, CALLS("MPI_Comm_create_errhandler"), "MPI error handler"},
        {LIBRARY, CALLS("mpi_errhandler_create_"), "MPI error handler"},
        {LIBRARY, CALLS("_ZN3MPI23ERRORS_THROW_EXCEPTIONSE"), "MPI errors throw"},
        {LIBRARY, CALLS("MPI_Comm_set_errhandler"), NULL},
        {LIBRARY, CALLS("swapcontext"), "swapcontext"},
        {LIBRARY, CALLS("jump_fcontext"), "Boost"},
        {LIBRARY, CALLS("pthread_setcanceltype"), "cancel"},
        {LIBRARY " -Wl,-soname,libcrypto.so.3", CALLS("swapcontext"), NULL},
        {LIBRARY " -Wl,-soname,libjulia.so.1", MAIN, "Julia"},
        {LIBRARY, "__attribute__((section(\".go.buildinfo\"))) int information = 1;", "Go"},
        {"g++ -xc++", "int main() { throw 1; }", NULL},
        {"g++ -static -xc++", OWN_BLAS "{} " MAIN, NULL},
        {"g++ -static -xc++", OWN_BLAS "{ throw 1; } " MAIN, "may throw"},
        {"g++ -static -include setjmp.h -xc++", "jmp_buf b; " OWN_BLAS "{ longjmp(b, 1); } " MAIN,
         "jump out"},
    };

    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        RUN("echo '%s' | %s -o file -", cases[i].source, cases[i].compiler);

        g_auto(planned_file) file = plan_file("file", NULL);
        const char *hazard = binary__traits(file.binary)->hazard;

        if (cases[i].hazard ? !hazard || !strstr(hazard, cases[i].hazard) : hazard != NULL)
            fail_msg("%s: %s", cases[i].source, hazard ? hazard : "no hazard");
    }
}

static void check_installed(const char *pattern, const char *expected)
{
    glob_t paths;

    if (glob(pattern, 0, NULL, &paths) != 0)
        require_file(pattern);

    g_auto(planned_file) file = plan_file(paths.gl_pathv[0], NULL);
    const struct binary_traits *traits = binary__traits(file.binary);
    g_autofree char *found =
        g_strconcat(traits->is_program ? "program " : "", traits->numerical ? "numerical " : "",
                    traits->runtime ? "runtime " : "", traits->hazard ? "hazard " : "", NULL);

    globfree(&paths);
    assert_string_equal(g_strchomp(found), expected);
}

static void knows_system_files(G_GNUC_UNUSED void **state)
{
    check_installed(LIBRARIES "libc.so.6", "runtime");
    check_installed(LIBRARIES "ld-linux-x86-64.so.2", "runtime");
    check_installed(LIBRARIES "libstdc++.so.6", "runtime");
    check_installed(LIBRARIES "libz.so.1", "");
    check_installed("/bin/bash", "program runtime");
    check_installed(LIBRARIES "lapack/liblapack.so.3", "numerical");
    check_installed(LIBRARIES "libscalapack-openmpi.so.2*", "numerical");
    check_installed(LIBRARIES "libmpi_cxx.so.40", "");
}

static void the_handler_of_numpy_is_harmless(G_GNUC_UNUSED void **state)
{
    check_installed("/usr/lib/python3/dist-packages/numpy/core/_multiarray_umath*.so", "");
    check_installed("/usr/lib/python3/dist-packages/numpy/linalg/_umath_linalg*.so", "");
}

static void the_handler_of_octave_is_not(G_GNUC_UNUSED void **state)
{
    check_installed(LIBRARIES "octave/*/liboctave.so.*", "hazard");
}

static void knows_files_by_name(G_GNUC_UNUSED void **state)
{
    RUN("echo '" MAIN "' | " LIBRARY " -o file -");

    g_auto(planned_file) gpu = plan_under("file", "/lib/libcublasLt.so.12", "/", NULL);
    g_auto(planned_file) back_end = plan_under("file", "/lib/libmkl_avx2.so.2", "/", NULL);
    g_auto(planned_file) wheel = plan_under("file", "/lib/libgfortran-040039e1.so.5", "/", NULL);
    g_auto(planned_file) namesake = plan_under("file", "/bin/node-solver", "/", NULL);

    assert_true(binary__traits(gpu.binary)->gpu);
    assert_true(binary__traits(back_end.binary)->numerical);
    assert_true(binary__traits(wheel.binary)->runtime);
    assert_false(binary__traits(namesake.binary)->runtime);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(finds_signs_in_small_files),
        cmocka_unit_test(knows_system_files),
        cmocka_unit_test(the_handler_of_numpy_is_harmless),
        cmocka_unit_test(the_handler_of_octave_is_not),
        cmocka_unit_test(knows_files_by_name),
    };

    return cmocka_run_group_tests(tests, enter_scratch, leave_scratch);
}
