/* What compilers and HPCC print. */
#include "near.h"

#include "scale/hpcc.h"
#include "scale/loops.h"

static void assert_loops(const char *output, const char *expected)
{
    g_autoptr(GPtrArray) loops = loops__parse(output);
    g_autoptr(GString) found = g_string_new(NULL);

    for (guint i = 0; i < loops->len; i++) {
        const struct loop *loop = loops->pdata[i];

        g_string_append_printf(found, "%s:%u %s%s%s;", loop->file, loop->line,
                               loop->vectorized ? "+" : "", loop->missed ? "-" : "",
                               loop->why_not ?: "");
    }
    assert_string_equal(found->str, expected);
}

TEST(gccs_reason_follows_its_loop)
{
    assert_loops("make: Entering directory 'x'\n"
                 "a.c:13:14: missed: couldn't vectorize loop\n"
                 "a.c:14:25: missed: not vectorized: no vectype for stmt: _1 = a[i_13];\n"
                 " scalar_type: double\n"
                 "a.c:9:24: optimized: loop vectorized using 16 byte vectors\n"
                 "a.c:6:3: missed: statement clobbers memory: usleep (_10);\n"
                 "a.c:2:9: optimized: basic block part vectorized using 16 byte vectors\n"
                 "a.c:9:24: missed: couldn't vectorize loop\r\n"
                 "a.c:9:24: missed: not vectorized: control flow in loop.\r\n",
                 "a.c:9 +-control flow in loop;a.c:13 -no vectype for stmt;");
}

TEST(clangs_reason_comes_before_its_loop)
{
    assert_loops("b.c:14:30: remark: loop not vectorized: unsafe [-Rpass-analysis=loop-vectorize]\n"
                 "b.c:13:1: remark: loop not vectorized [-Rpass-missed=loop-vectorize]\n"
                 "b.c:8:1: remark: vectorized loop (vectorization width: 2, interleaved count: 2) "
                 "[-Rpass=loop-vectorize]\n",
                 "b.c:8 +;b.c:13 -unsafe;");
}

TEST(hpccs_figures_are_summed_over_its_ranks)
{
    struct hpcc hpcc;

    assert_true(hpcc__parse("\nSuccess=1\nCommWorldProcs=4\nHPL_Tflops=0.05\nHPL_N=2000\n"
                            "StarDGEMM_Gflops=20\nStarSTREAM_Triad=2.5\nStarFFT_Gflops=-1\n",
                            &hpcc));
    assert_near(hpcc.hpl_gflops, 50, 1e-9);
    assert_near(hpcc.dgemm_gflops, 80, 1e-9);
    assert_near(hpcc.triad_bytes_per_s, 1e10, 1);
    assert_true(isnan(hpcc.fft_gflops));
    assert_false(hpcc__parse("\nSuccess=0\nCommWorldProcs=4\nHPL_N=2000\n", &hpcc));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(gccs_reason_follows_its_loop),
        cmocka_unit_test(clangs_reason_comes_before_its_loop),
        cmocka_unit_test(hpccs_figures_are_summed_over_its_ranks),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
