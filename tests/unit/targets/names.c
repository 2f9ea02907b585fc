#include "support.h"

#define LIBRARY "/usr/lib/blas/libblas-r3.so.3.11.0"
#define SONAME "libblas.so.3"

#define SOLVE "_ZN2ns5solveEid"
#define SOLVE_ROW "ns::solve(int, double)"
#define TEMPLATE "_ZN2ns5solveIdEEvPT_"
#define TEMPLATE_ROW "ns::solve<double>(double*)"
#define MEMBER "_ZNK2ns6MatrixIdLi3EE5traceEv"
#define MEMBER_ROW "ns::Matrix<double, 3>::trace() const"

struct example {
    const char *list, *symbol;
    const char *row; /* NULL if the symbol is not selected */
};

static char *row_name(struct targets *targets, const char *symbol)
{
    struct target_match match;

    if (!targets__match(targets, LIBRARY, SONAME, symbol, &match))
        return NULL;
    assert_true(match.named);
    return match.name;
}

static void expect_rows(const struct example *example)
{
    for (; example->list; example++) {
        g_autoptr(owned_targets) targets = named(example->list);
        g_autofree char *row = row_name(targets, example->symbol);

        if (g_strcmp0(row, example->row) != 0)
            fail_msg("-t '%s' on %s gave %s", example->list, example->symbol, row ?: "nothing");
        if (row)
            expect_lines(targets__missing(targets), "");
    }
}

static void symbols_and_globs(void **state G_GNUC_UNUSED)
{
    expect_rows((const struct example[]){
        {"dgemm_", "dgemm_", "dgemm_"},
        {"dgemm_", "dgemm", NULL},
        {"dgemm_", "cblas_dgemm", NULL},
        {"MPI_*", "MPI_Send", "MPI_Send"},
        {"MPI_*", "PMPI_Send", NULL},
        {"?gemm_,[sd]gemm_,d*,dgemm_", "dgemm_", "dgemm_"},
        {"[!z]gemm_", "dgemm_", "dgemm_"},
        {"[!z]gemm_", "zgemm_", NULL},
        {"main.(*Grid).step", "main.(*Grid).step", "main.(*Grid).step"},
        {"größe", "größe", "größe"},
        {0},
    });
}

static void clones_match_and_pieces_do_not(void **state G_GNUC_UNUSED)
{
    expect_rows((const struct example[]){
        {"foo", "foo.constprop.0", "foo"},
        {"foo", "foo.constprop.0.isra.12", "foo"},
        {"foo", "foo.3", "foo"},
        {"f*", "foo.lto_priv.0", "foo"},
        {"foo.isra.0", "foo.isra.0", "foo.isra.0"},
        {"ns::solve", SOLVE ".isra.0", SOLVE_ROW},
        {"foo,*,foo.cold", "foo.cold", NULL},
        {"foo,*", "foo.isra.0.cold.1", NULL},
        {"foo,*", "foo.part.0.constprop.0", NULL},
        {"ns::solve", SOLVE ".cold", NULL},
        {"foo", "foo._omp_fn.0", NULL},
        {"foo*", "foo._omp_fn.0", "foo._omp_fn.0"},
        {"main", "main.part", NULL},
        {0},
    });
}

static void libraries(void **state G_GNUC_UNUSED)
{
    expect_rows((const struct example[]){
        {"libblas!f,blas!f,libblas.so!f,libblas.so.3!f,*blas*!f", "f", "f"},
        {"libblas-r3!f,libblas-r3.so.3.11.0!f", "f", "f"},
        {LIBRARY "!f,blas/libblas-r3.so.3!f,/usr/*!f", "f", "f"},
        {"libbla!f,libblas.so.30!f,liblapack!f,/opt/*!f,las/libblas-r3!f,usr*!f", "f", NULL},
        {"libblas![!z]*", "f", "f"},
        {"libblas!ns::solve", SOLVE, SOLVE_ROW},
        {"libm!*,libm!ns::solve", SOLVE, NULL},
        {0},
    });
}

static void a_library_path_may_be_a_link(void **state G_GNUC_UNUSED)
{
    g_autoptr(owned_targets) targets = named("/proc/self/exe!main");
    g_autofree char *path = g_file_read_link("/proc/self/exe", NULL);
    struct target_match match;

    assert_true(targets__match(targets, path, NULL, "main", &match));
    g_free(match.name);
}

static void cxx_functions(void **state G_GNUC_UNUSED)
{
    expect_rows((const struct example[]){
        {SOLVE, SOLVE, SOLVE},
        {"ns::solve", SOLVE, SOLVE_ROW},
        {"ns::solve(int, double), ::ns :: solve ( int,double )", SOLVE, SOLVE_ROW},
        {"ns::solve(int),ns::solve(),solve,s::solve", SOLVE, NULL},
        {"solve", "_Z5solvei", "solve(int)"},
        {"solve", "_ZL5solvei", "solve(int)"},
        {"solve", "_ZN12_GLOBAL__N_15solveEi", "(anonymous namespace)::solve(int)"},
        {"f(unsigned  long)", "_Z1fm", "f(unsigned long)"},
        {"f(unsignedlong)", "_Z1fm", NULL},
        {"name(void)", "_Z4nameB5cxx11v", "name[abi:cxx11]()"},
        {"f(double *)", "_Z1fPd", "f(double*)"},
        {"f(double*)", "_Z1fPdi", NULL},
        {"f(void (*)(int))", "_Z1fPFviE", "f(void (*)(int))"},
        {"ns::solve,ns::solve<double>,ns::solve(double*)", TEMPLATE, TEMPLATE_ROW},
        {"ns::solve<float>", TEMPLATE, NULL},
        {"ns::Matrix::trace ns::Matrix<double, 3>::trace() " MEMBER_ROW, MEMBER, MEMBER_ROW},
        {"A::~A", "_ZN1AD2Ev", "A::~A()"},
        {"std::allocator::allocator", "_ZNSaIcEC1Ev", "std::allocator<char>::allocator()"},
        {0},
    });
}

static void cxx_operators_and_globs(void **state G_GNUC_UNUSED)
{
    expect_rows((const struct example[]){
        {"operator!=,libblas!operator !=", "_Zne1AS_", "operator!=(A, A)"},
        {"A::operator!", "_ZN1AntEv", "A::operator!()"},
        {"A::operator(),A::operator()(int)", "_ZN1AclEi", "A::operator()(int)"},
        {"A::operator[]", "_ZN1AixEi", "A::operator[](int)"},
        {"A::operator->", "_ZN1AptEv", "A::operator->()"},
        {"A::operator,", "_ZN1AcmEi", "A::operator,(int)"},
        {"A::operator<,A::operator< <int>", "_ZN1AltIiEEbT_", "A::operator< <int>(int)"},
        {"A::operator*", "_ZN1AmlEi", "A::operator*(int)"},
        {"A::operator*", "_ZN1AplEi", NULL},
        {"operator new", "_Znwm", "operator new(unsigned long)"},
        {"operator new[]", "_Znam", "operator new[](unsigned long)"},
        {"ns::*,*::sol?e,*solve*,ns::solve(int, *)", SOLVE, SOLVE_ROW},
        {"sol*", "_Z5solvei", "solve(int)"},
        {"ns::Matrix<*>::*", MEMBER, MEMBER_ROW},
        {"*::solve*", "_Z1fN2ns6solverE", NULL},
        {0},
    });
}

/* Each parameter is a pair of the one before, so the demangled name doubles 30 times. */
static void a_demangling_bomb_is_passed_over(void **state G_GNUC_UNUSED)
{
    g_autoptr(owned_targets) targets = named("f,*::f");
    g_autoptr(GString) symbol = g_string_new("_Z1f1PIiiE");

    for (int i = 0; i < 30; i++) {
        char last = "0123456789ABCDEFGHIJKLMNOPQRST"[i];

        g_string_append_printf(symbol, "S_IS%c_S%c_E", last, last);
        g_autofree char *row = row_name(targets, symbol->str);
        if (i < 5)
            assert_non_null(row);
        if (i > 10)
            assert_null(row);
    }
}

static void missing_targets_get_advice(void **state G_GNUC_UNUSED)
{
    static const char *const symbols[] = {
        "ZGEMM",    "zgemm", "zgemm_", "__mod_MOD_relax", "assemble_matrix",
        "my_step_", SOLVE,   "dtrsm_", "scipy_dsyev_64_",
    };
    static const char *const examples[][2] = {
        {"Zgemm", "did you mean 'zgemm_'?"},
        {"DGEMM", "did you mean 'dgemm_'?"},
        {"lapacke_dgesv", "did you mean 'LAPACKE_dgesv'?"},
        {"fftw_exectue", "did you mean 'fftw_execute'?"},
        {"MY_STEP", "did you mean 'my_step_'?"},
        {"relax", "did you mean '__mod_MOD_relax'?"},
        {"asemble_matirx", "did you mean 'assemble_matrix'?"},
        {"solve", "did you mean '" SOLVE_ROW "'?"},
        {"ns::solve(float)", "did you mean '" SOLVE_ROW "'?"},
        {"dtrsm_()", "did you mean 'dtrsm_'?"},
        {"dsyev_", "did you mean 'scipy_dsyev_64_'?"},
        {"libblas!DTRSM", "did you mean 'libblas!dtrsm_'?"},
        {"libmkl!dtrsm_", "'dtrsm_' is in " LIBRARY},
        {"blas", "it is a group, so use -g BLAS"},
        {"strsm_", "check that the program loads a library that defines it"},
        {"unheard_of", "check its spelling, and that it is not inlined or stripped"},
        {"q*", "check its spelling, and that it is not inlined or stripped"},
    };

    for (size_t i = 0; i < G_N_ELEMENTS(examples); i++) {
        g_autoptr(owned_targets) targets = named(examples[i][0]);
        g_autofree char *warning =
            g_strdup_printf("target '%s' was not found; %s", examples[i][0], examples[i][1]);

        for (size_t s = 0; s < G_N_ELEMENTS(symbols); s++)
            assert_null(row_name(targets, symbols[s]));
        expect_lines(targets__missing(targets), warning);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(symbols_and_globs),
        cmocka_unit_test(clones_match_and_pieces_do_not),
        cmocka_unit_test(libraries),
        cmocka_unit_test(a_library_path_may_be_a_link),
        cmocka_unit_test(cxx_functions),
        cmocka_unit_test(cxx_operators_and_globs),
        cmocka_unit_test(a_demangling_bomb_is_passed_over),
        cmocka_unit_test(missing_targets_get_advice),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
