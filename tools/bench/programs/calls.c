/* calls ROUTINE threads|processes WORKERS CALLS
 *
 * The CPU time of a tiny call, and that of an empty uprobe and uretprobe pair. The two alternate in
 * short batches, so that changes in the machine's speed cancel in their ratio. */
#include "bench.h"
#include "pair.h"
#include "workers.h"

#include <fftw3.h>
#include <stdio.h>
#include <string.h>

#define BATCH 250

void dgemm_(const char *transa, const char *transb, const int *m, const int *n, const int *k,
            const double *alpha, const double *a, const int *lda, const double *b, const int *ldb,
            const double *beta, double *c, const int *ldc);

struct result {
    double call_s, pair_s;
};

static const int one = 1;
static const double unit = 1;
static fftw_plan plan;
static void (*call)(void);
static long batches;

static void call_ddot(void)
{
    ddot_(&one, &unit, &one, &unit, &one);
}

static void call_dgemm(void)
{
    /* As in most programs, the sizes lie on the stack, far from the letters. */
    int m = 1, n = 1, k = 1;
    double product = 0;

    dgemm_("N", "N", &m, &n, &k, &unit, &unit, &one, &unit, &one, &unit, &product, &one);
}

static void call_fftw(void)
{
    fftw_complex points[4] = {0};

    fftw_execute_dft(plan, points, points);
}

static double time_batch(void (*function)(void))
{
    double start = seconds_on(CLOCK_THREAD_CPUTIME_ID);

    for (int i = 0; i < BATCH; i++)
        function();
    return seconds_on(CLOCK_THREAD_CPUTIME_ID) - start;
}

static void work(int index, void *memory)
{
    struct result *result = memory;

    (void)index;
    /* The first calls bind symbols and fill the profiler's tables. */
    time_batch(call);
    time_batch(empty_site);
    for (long i = 0; i < batches; i++) {
        result->call_s += time_batch(call);
        result->pair_s += time_batch(empty_site);
    }
}

static void choose_routine(const char *name)
{
    static fftw_complex points[4];

    if (strcmp(name, "ddot_") == 0) {
        call = call_ddot;
    } else if (strcmp(name, "dgemm_") == 0) {
        call = call_dgemm;
    } else if (strcmp(name, "fftw_execute_dft") == 0) {
        plan = fftw_plan_dft_1d(4, points, points, FFTW_FORWARD, FFTW_ESTIMATE | FFTW_UNALIGNED);
        call = call_fftw;
    } else {
        errx(2, "cannot call %s", name);
    }
}

int main(int argc, char **argv)
{
    if (argc != 5)
        errx(2, "usage: calls ROUTINE threads|processes WORKERS CALLS");

    int workers = (int)positive(argv[3]);
    struct result sum = {0};

    batches = (long)positive(argv[4]) / workers / BATCH + 1;
    choose_routine(argv[1]);
    pair__attach();

    const struct result *results = workers__run(argv[2], workers, work, sizeof(*results));
    long timed = batches * BATCH * workers;

    for (int i = 0; i < workers; i++) {
        sum.call_s += results[i].call_s;
        sum.pair_s += results[i].pair_s;
    }
    printf("calls %ld\n", timed + BATCH * workers);
    printf("call_ns %.1f\n", sum.call_s * 1e9 / (double)timed);
    printf("pair_ns %.1f\n", sum.pair_s * 1e9 / (double)timed);
    return 0;
}
