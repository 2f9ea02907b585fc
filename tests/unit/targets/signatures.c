/* The table of signatures, against the installed headers and plain arithmetic. */
#include "support.h"

#include "operations.h"
#include "targets/groups.h"
#include "targets/signature.h"

#include <math.h>

static const struct signature *signature_of(const char *symbol, unsigned dialect)
{
    struct group_member member;

    return groups__find(symbol, &member) ? signature__find(&member, dialect) : NULL;
}

static void covers_whole_groups(G_GNUC_UNUSED void **state)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);

    groups__list(GROUP_BLAS, names);
    groups__list(GROUP_PBLAS, names);
    groups__list(GROUP_FFTW, names);
    for (guint i = 0; i < names->len; i++)
        if (!strstr(names->pdata[i], "_transpose") && !signature_of(names->pdata[i], 0))
            fail_msg("%s has no signature", (char *)names->pdata[i]);
}

static void all_spellings_fit_in_the_map(G_GNUC_UNUSED void **state)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);

    for (enum group group = 0; group < GROUP_COUNT; group++)
        groups__list(group, names);
    for (guint i = 0; i < names->len; i++)
        if (signature_of(names->pdata[i], 0))
            assert_non_null(signature_of(names->pdata[i], DIALECT_WIDE));
}

static void spellings_change_the_reading(G_GNUC_UNUSED void **state)
{
    assert_int_equal(signature_of("ddot_", 0)->recipe.fields[0].bytes, 4);
    assert_int_equal(signature_of("scipy_cblas_ddot64_", 0)->recipe.fields[0].bytes, 8);
    assert_int_equal(signature__dialect("libopenblas64_p-r0-0cf96a72.3.23.so"), DIALECT_WIDE);
    assert_int_equal(signature__dialect("libopenblas-blas64.so"), 0);
    assert_int_equal(signature_of("ZDOTC", DIALECT_RESULT_FIRST)->pointees, 1 << 1);
    assert_int_equal(signature_of("cblas_zdotc_sub", DIALECT_RESULT_FIRST)->values, 1 << 0);
    assert_int_equal(signature_of("dgemm_.isra.0", 0)->recipe.action, RECIPE_OPAQUE);
    assert_int_equal(signature_of("dgemm_batch_", 0)->recipe.fields[0].slot, SLOT_GROUPS);
    assert_null(signature_of("clapack_dgetrf", 0));
}

/* What the header may call the field; "" for any option, whose names vary. */
static const char *expected_name(const struct signature *signature, const struct field *field)
{
    if (field->slot < SLOT_OPTIONS)
        return signature->sizes[field->slot];
    return field->slot < SLOT_QUERIES ? "" : "l[ri]?work|tsize";
}

static void check_prototype(const char *name, const struct signature *signature, const char *list)
{
    g_auto(GStrv) parameters = g_strsplit(list, ",", 0);
    g_autoptr(GPtrArray) words = g_ptr_array_new();

    for (char **each = parameters; *each; each++)
        if (strchr(*each, '*') || !(strstr(*each, "float") || strstr(*each, "double")))
            g_ptr_array_add(words, g_strstrip(*each));
    for (int i = 0; i < RECIPE_FIELDS && signature->recipe.fields[i].bytes; i++) {
        const struct field *field = &signature->recipe.fields[i];
        const char *expected = expected_name(signature, field);
        const char *parameter = field->argument < words->len ? words->pdata[field->argument] : "";
        g_autofree char *pattern = *expected ? g_strdup_printf("(int|index).*\\b(%s)$", expected)
                                             : g_strdup("char|layout|order|trans|uplo|diag|side");

        if (!g_regex_match_simple(pattern, parameter, G_REGEX_CASELESS, 0) ||
            field->by_reference != (strchr(parameter, '*') != NULL))
            fail_msg("argument %d of %s is \"%s\"", field->argument, name, parameter);
    }

    /* No workspace query may be overlooked. */
    for (guint i = 0; i < words->len; i++)
        if (g_str_has_suffix(words->pdata[i], " lwork") &&
            !((signature->values | signature->pointees) >> i & 1))
            fail_msg("lwork of %s is not read", name);
}

/* The first group of `pattern` is a routine's name, to which `suffix` is added. */
static void check_header(const char *path, const char *pattern, const char *suffix, int least)
{
    g_autofree char *text = NULL, *whole = g_strconcat(pattern, "\\s*\\(([^)]*)\\)\\s*;", NULL);
    g_autoptr(GRegex) prototype = g_regex_new(whole, G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    int checked = 0;

    if (!g_file_get_contents(path, &text, NULL, NULL)) {
        print_message("SKIPPED: %s is not installed\n", path);
        skip();
    }
    for (g_regex_match(prototype, text, 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL)) {
        g_autofree char *stem = g_match_info_fetch(match, 1), *list = g_match_info_fetch(match, 2);
        g_autofree char *name = g_strconcat(stem, suffix, NULL);
        const struct signature *signature = signature_of(name, 0);

        if (signature)
            check_prototype(name, signature, list);
        checked += signature != NULL;
    }
    assert_in_range(checked, least, INT_MAX);
}

static void agrees_with_the_headers(G_GNUC_UNUSED void **state)
{
    check_header("/usr/include/x86_64-linux-gnu/cblas-netlib.h", "\\b(cblas_\\w+)", "", 140);
    check_header("/usr/include/lapacke.h", "\\b(LAPACKE_\\w+)", "", 700);
    check_header("/usr/include/lapack.h", "\\bLAPACK_(\\w+?)(?:_base)?", "_", 350);
}

/* -1 if they are unknown. */
static double flops_of(const char *symbol, const char *options, const __u64 *sizes)
{
    const struct signature *signature = signature_of(symbol, 0);
    struct call_shape shape = {0};
    __u64 factors[FACTORS];
    struct operations work;

    memcpy(shape.sizes, sizes, sizeof(shape.sizes));
    memcpy(&shape.options, options, strlen(options));
    return operations__of_shape(&signature->recipe, &shape, factors, &work)
               ? (double)work.low * signature->unit / TERM_PARTS
               : -1;
}

#define FLOPS(symbol, options, ...) flops_of(symbol, options, (__u64[RECIPE_SIZES]){__VA_ARGS__})
#define assert_near(value, expected) assert_true(fabs((value) / (expected)-1) < 0.01)

static double band_entries(int n, int below, int above)
{
    int entries = 0;

    for (int row = 0; row < n; row++)
        entries += MIN(row, below) + 1 + MIN(n - 1 - row, above);
    return entries;
}

static void bands_agree_with_counting(G_GNUC_UNUSED void **state)
{
    static const int n = 1000, widths[] = {100, 400, 999, 5000};

    for (size_t i = 0; i < G_N_ELEMENTS(widths) * G_N_ELEMENTS(widths); i++) {
        int kl = widths[i / G_N_ELEMENTS(widths)], ku = widths[i % G_N_ELEMENTS(widths)];
        double lu = 0, cholesky = 0, triangle = 2 * band_entries(n, kl, 0) - n;
        double solve = 3 * (2 * band_entries(n, kl, kl + ku) - n);

        for (int rest = 0; rest < n; rest++) {
            lu += MIN(kl, rest) * (1 + 2 * MIN(ku, rest));
            cholesky += pow(MIN(kl, rest) + 1, 2);
        }
        assert_true(FLOPS("dgbmv_", "N", n, n, kl, ku) == 2 * band_entries(n, kl, ku));
        assert_true(FLOPS("dsbmv_", "U", n, kl) == 2 * band_entries(n, kl, kl));
        assert_true(FLOPS("dtbmv_", "UNN", n, kl) == triangle);
        assert_true(FLOPS("dpbtrf_", "U", n, kl) == cholesky);
        assert_true(FLOPS("dpbtrs_", "U", n, kl, 3) == 6 * triangle);
        assert_near(FLOPS("dpbsv_", "U", n, kl, 3), cholesky + 6 * triangle);
        assert_near(FLOPS("dgbtrf_", "", n, n, kl, ku), lu);
        assert_near(FLOPS("dgbtrs_", "N", n, kl, ku, 3), solve);
        assert_near(FLOPS("dgbsv_", "", n, kl, ku, 3), lu + solve);
    }
    assert_true(FLOPS("dtbmv_", "UNN", 0, 5) == 0);
}

static void options_and_ranges_choose_the_work(G_GNUC_UNUSED void **state)
{
    double whole_q = FLOPS("dorgqr_", "", 15000, 15000, 10), reflections = 0;

    assert_near(FLOPS("dgesdd_", "A", 15000, 10), whole_q);
    assert_near(FLOPS("dgesvd_", "AN", 15000, 10), whole_q);
    assert_near(FLOPS("dgesvd_", "SA", 10, 15000), whole_q);
    assert_true(FLOPS("dgesvd_", "SA", 1500, 10) == 14 * 150000 + 8000);
    assert_true(FLOPS("dgesvd_", "AN", 10, 1500) == 4 * 150000 + 8000);
    assert_true(FLOPS("dgesdd_", "A", 30, 30) == FLOPS("dgesdd_", "S", 30, 30));

    for (int column = 1000; column < 2000; column++)
        reflections += 4.0 * (2000 - column) * (2000 + 9000 - column);
    assert_near(FLOPS("dgehrd_", "", 9000, 1000, 2000), reflections);
    assert_true(FLOPS("dgehrd_", "", 30, 1, 30) == 90000);
    assert_true(FLOPS("pdtradd_", "UN", 1000, 10) == 150);
}

static void work_that_the_sizes_do_not_tell_is_unknown(G_GNUC_UNUSED void **state)
{
    assert_true(FLOPS("dgbmv_", "N", 100, 10, 50, 2) == -1);
    assert_true(FLOPS("dgbtrf_", "", 10, 100, 2, 50) == -1);
    assert_true(FLOPS("dpstrf_", "U", 30) == -1);
    assert_true(FLOPS("dsyevr_", "VIU", 30) == -1);
    assert_true(FLOPS("dsyevr_", "NIU", 30) == 36000);
    assert_true(FLOPS("dsyevr_", "VAU", 30) == 90000);
}

static void arithmetic_agrees_with_the_compiler(G_GNUC_UNUSED void **state)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);

    for (int round = 0; round < 10000; round++) {
        uint64_t words[3];

        for (size_t i = 0; i < G_N_ELEMENTS(words); i++) {
            words[i] = (uint64_t)g_rand_int(random) << 32;
            words[i] = ((words[i] | g_rand_int(random)) >> g_rand_int_range(random, 0, 64)) | 1;
        }

        struct operations a = {words[0], words[1]};
        unsigned __int128 number = (unsigned __int128)a.high << 64 | a.low;
        struct operations got[] = {operations__add(a, a), operations__times(a, words[2]),
                                   operations__over(a, words[2])};
        unsigned __int128 expected[] = {number + number, number * words[2],
                                        number / (uint32_t)words[2]};

        assert_memory_equal(got, expected, sizeof(got));
        assert_true(fabs(ldexp(fixed_log2(a.low), -LOG2_FRACTION_BITS) - log2(a.low)) < 1e-8);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(covers_whole_groups),
        cmocka_unit_test(spellings_change_the_reading),
        cmocka_unit_test(all_spellings_fit_in_the_map),
        cmocka_unit_test(agrees_with_the_headers),
        cmocka_unit_test(bands_agree_with_counting),
        cmocka_unit_test(options_and_ranges_choose_the_work),
        cmocka_unit_test(work_that_the_sizes_do_not_tell_is_unknown),
        cmocka_unit_test(arithmetic_agrees_with_the_compiler),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
