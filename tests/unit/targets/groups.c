#include "support.h"

static struct group_member member(const char *symbol)
{
    struct group_member found = {0};

    if (!groups__find(symbol, &found))
        fail_msg("%s is in no group", symbol);
    return found;
}

static void expect_group(const char *group, const char *symbols)
{
    g_auto(GStrv) words = g_strsplit(symbols, " ", 0);

    for (char **symbol = words; *symbol; symbol++) {
        struct group_member found = {.group = "none"};

        groups__find(*symbol, &found);
        if (strcmp(found.group, group) != 0)
            fail_msg("%s is in %s, not %s", *symbol, found.group, group);
    }
}

static void groups_hold_their_routines(void **state G_GNUC_UNUSED)
{
    expect_group("BLAS", "ddot_ cblas_idamax cblas_sdot dger_ zgemv_ dzasum_ sdsdot_ daxpby_ "
                         "dgemmt_ zgemm3m_ cblas_dgemm_batch domatcopy_ cblas_simatcopy");
    expect_group("LAPACK", "dgesv_ dgesvx_ dgetrf2_ dsytrd_ zhegvx_ dtrevc3_ dgelqt_ dgelst_ "
                           "dlaswp_ dlange_ dlauum_ dlacpy_ zheev_2stage_ dsgesv_ dgesvxx_");
    expect_group("FFTW", "fftw_execute fftwf_plan_dft_r2c_3d fftwl_destroy_plan qfftw_execute_ "
                         "fftwq_plan_guru64_r2r dfftw_execute_dft_ sfftw_plan_many_dft__ "
                         "fftw_mpi_plan_dft_3d_f03 fftwf_mpi_execute_r2r");
    expect_group("PBLAS", "pdgemm_ PDGEMM pdtrsm_ pdamax_ pztranc_ pdgeadd_ pdznrm2_");
    expect_group("ScaLAPACK", "pdgetrf_ pdgetf2_ pdgetrs_ pzheevd_ pdgemr2d_ Cpdgemr2d pigemr2d_ "
                              "pddbsv_ pzdttrf_ pdlange_");
    expect_group("MPI", "MPI_Send PMPI_Send MPI_Send_c MPI_Ialltoallw MPI_Bcast_init MPI_Rput "
                        "MPI_File_write_at_all MPI_Pcontrol");
    expect_group("none", "MPI_Wtime MPI_Comm_rank MPI_Type_f2c MPI_SEND mpi_send_ MPI_Send_f08");
}

static void helpers_and_strangers_stay_out(void **state G_GNUC_UNUSED)
{
    expect_group("none", "lsame_ dlamch_ ilaenv_ disnan_ dlartg_ dlapy2_ dlassq_ dlarfg_ "
                         "dlaisnan_ xerbla_ cblas_xerbla dcabs1_ ddotsub_ second_ LAPACKE_dlamch "
                         "LAPACKE_dge_trans pdlamch_ pxerbla_ pdelset_ fftw_malloc fftw_plan_awake "
                         "fftw_plan_with_nthreads dfftw_print_plan_ main dmax ssum");
    expect_group("none", "Dgemm dgemm___ dgemm_kernel dgemm_work cblas_dgesv LAPACKE_dgemm _dgemm "
                         "dgemm_.cold dgemm_.part.0 cblas_ scipy_ 64_ _ . ");
}

/* Each list runs from the best name for a row to the worst. */
static void spellings_share_a_family(void **state G_GNUC_UNUSED)
{
    static const char *const lists[] = {
        "dgemm_ dgemm dgemm__ dgemm_64_ dgemm_64 DGEMM DGEMM_64 cblas_dgemm cblas_dgemm64_ "
        "cblas_dgemm_64 scipy_dgemm_ scipy_dgemm_64_ scipy_cblas_dgemm64_ dgemm_.constprop.0",
        "zdotc_ cblas_zdotc cblas_zdotc_sub cblas_zdotc_sub64_ cblas_zdotc_sub_64",
        "dgeqrf_ LAPACKE_dgeqrf LAPACKE_dgeqrf64_ LAPACKE_dgeqrf_64 LAPACKE_dgeqrf_work "
        "LAPACKE_dgeqrf_work64_ LAPACKE_dgeqrf_work_64 scipy_LAPACKE_dgeqrf_work64_",
        "dfftw_execute_ dfftw_execute__ DFFTW_EXECUTE",
        "fftw_destroy_plan fftw_destroy_plan_ FFTW_DESTROY_PLAN",
    };

    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++) {
        g_auto(GStrv) words = g_strsplit(lists[i], " ", 0);

        for (char **word = words + 1; *word; word++) {
            assert_ptr_equal(member(word[-1]).family, member(*word).family);
            assert_true(member(word[-1]).spelling < member(*word).spelling);
        }
    }
}

static void families_follow_forwarding(void **state G_GNUC_UNUSED)
{
    static const struct {
        const char *outer, *inner;
        bool forwards;
    } pairs[] = {
        {"cblas_zgerc", "zgeru_", true},
        {"cblas_cgerc", "cgeru_", true},
        {"cblas_cgerc", "zgeru_", false},
        {"pdgemr2d_", "Cpdgemr2d", true},
        {"dfftw_plan_dft_1d_", "fftw_plan_many_dft", true},
        {"fftwf_mpi_plan_dft_2d_f03", "sfftw_plan_r2r_", true},
        {"fftw_mpi_execute_dft", "fftw_execute_r2r", true},
        {"lfftw_destroy_plan_", "fftwl_destroy_plan", true},
        {"qfftw_execute_", "fftwq_execute", true},
        {"fftw_execute", "fftwf_execute", false},
        {"fftw_plan_dft", "fftw_execute", false},
        {"fftw_plan_dft", "fftw_destroy_plan", false},
        {"dgetrf_", "dgetrf2_", false},
        {"pdgemm_", "dgemm_", false},
    };

    for (size_t i = 0; i < G_N_ELEMENTS(pairs); i++)
        assert_int_equal(member(pairs[i].outer).family == member(pairs[i].inner).family,
                         pairs[i].forwards);
}

static void traits_are_known(void **state G_GNUC_UNUSED)
{
    assert_true(member("cblas_ddot").likely_hot && member("idamax_").likely_hot);
    assert_true(member("dfftw_execute_dft_").likely_hot && member("dlacpy_").likely_hot);
    assert_false(member("dsyev_").likely_hot || member("fftw_plan_dft").likely_hot);
    assert_true(member("dgees_").calls_back && member("LAPACKE_zgges3_work").calls_back);
    assert_false(member("dgeev_").calls_back || member("dggsvd3_").calls_back);
}

static void every_listed_name_is_found_once(void **state G_GNUC_UNUSED)
{
    static const char *const groups[] = {"BLAS", "LAPACK", "FFTW", "PBLAS", "ScaLAPACK"};
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

    for (size_t i = 0; i < G_N_ELEMENTS(groups); i++) {
        g_autoptr(owned_targets) targets = targets__new();

        assert_true(targets__add_groups(targets, groups[i], "-g", NULL));
        g_autoptr(GPtrArray) names = targets__expand(targets);
        assert_true(names->len > 100);
        for (unsigned n = 0; n < names->len; n++) {
            assert_string_equal(member(names->pdata[n]).group, groups[i]);
            assert_true(g_hash_table_add(seen, g_strdup(names->pdata[n])));
        }
    }
    assert_true(g_hash_table_contains(seen, "cblas_zdotc_sub"));
    assert_true(g_hash_table_contains(seen, "LAPACKE_dgesv_work"));
}

/* Every function of a header that `pattern` finds must be in `group`. */
static void expect_header(const char *path, const char *pattern, const char *group)
{
    g_autoptr(GRegex) regex = g_regex_new(pattern, 0, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    g_autofree char *text = NULL;

    if (!g_file_get_contents(path, &text, NULL, NULL)) {
        print_message("SKIPPED: %s is not installed\n", path);
        skip();
    }
    assert_true(g_regex_match(regex, text, 0, &match));
    do {
        g_autofree char *name = g_match_info_fetch(match, 1);
        expect_group(group, name);
    } while (g_match_info_next(match, NULL));
}

/* The lists for these were made from the libraries, so the headers are an independent check. */
static void public_headers_are_covered(void **state G_GNUC_UNUSED)
{
    expect_header("/usr/include/lapack.h",
                  "LAPACK_GLOBAL\\(([sdcz](?:ge|gg|po|sy|he|tr|or|un)\\w+),", "LAPACK");
    expect_header("/usr/include/x86_64-linux-gnu/cblas-netlib.h",
                  "\\b(cblas_(?!xerbla|.cabs1)\\w+) *\\(", "BLAS");
    expect_header("/usr/include/fftw3.f03", "name='(fftwf?_(?:plan_(?!with)|execute)\\w+)'",
                  "FFTW");
    expect_header("/usr/include/fftw3-mpi.f03", "name='(fftwf?_mpi_(?:plan|execute)\\w+)'", "FFTW");
}

static void groups_are_chosen_by_name(void **state G_GNUC_UNUSED)
{
    g_autoptr(owned_targets) targets = targets__new();
    struct target_match match;
    GError *error = NULL;

    assert_true(targets__add_groups(targets, " lapacke,,Cblas, blas ", "-g", NULL));
    g_autofree char *description = targets__describe(targets);
    assert_string_equal(description, "BLAS, LAPACK");
    assert_false(targets__has_names(targets));
    assert_false(targets__match(targets, "/a", NULL, "pdgemm_", &match));
    assert_true(targets__match(targets, "/a", NULL, "cblas_dgemm", &match));
    assert_string_equal(match.name, "cblas_dgemm");
    assert_false(match.named);
    g_free(match.name);

    assert_false(targets__add_groups(targets, "blas,lapak", "-g", &error));
    expect_error(&error, ERROR_USAGE,
                 "-g: unknown group 'lapak'; the groups are BLAS, LAPACK, FFTW, PBLAS, ScaLAPACK");
    assert_false(targets__may_select_mpi(targets));
    assert_true(targets__add_groups(targets, "mpi", "-g", NULL));
    assert_true(targets__may_select_mpi(targets));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(groups_hold_their_routines),
        cmocka_unit_test(helpers_and_strangers_stay_out),
        cmocka_unit_test(spellings_share_a_family),
        cmocka_unit_test(families_follow_forwarding),
        cmocka_unit_test(traits_are_known),
        cmocka_unit_test(every_listed_name_is_found_once),
        cmocka_unit_test(public_headers_are_covered),
        cmocka_unit_test(groups_are_chosen_by_name),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
