/* shares direct|late|pointer SECONDS
 *
 * Mixes batches of short calls with work of its own, and prints the time of each kind as JSON.
 * `late` moves to other call sites after a fifth of the run; `pointer` calls through pointers. */
#include "numerics.h"

#include <err.h>
#include <fftw3.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Long enough for the loop around a call to be a negligible part of its batch. */
#define DOT_LENGTH 2000
#define NORM_LENGTH 500
#define ORDER 20
#define POINTS 256
#define BATCH 100

enum kind {
    DOT,
    NORM,
    PRODUCT,
    TRANSFORM,
    OWN,
    KINDS
};

static const char *const names[KINDS] = {"ddot_", "dnrm2_", "dgemm_", "fftw_execute_dft", "own"};
/* Far enough apart that time given to the wrong routine shows. */
static const double weights[KINDS] = {0.32, 0.10, 0.17, 0.26, 0.15};

static const int one = 1, dot_length = DOT_LENGTH, norm_length = NORM_LENGTH, order = ORDER;
static const double alpha = 1, beta = 0;
static double vector[DOT_LENGTH], product[ORDER * ORDER];
static fftw_complex *input, *output;
static fftw_plan plan;
static volatile double sink;

static struct callees {
    typeof(ddot_) *dot;
    typeof(dnrm2_) *norm;
    typeof(dgemm_) *multiply;
    typeof(fftw_execute_dft) *transform;
} volatile pointers = {ddot_, dnrm2_, dgemm_, fftw_execute_dft};

/* Each use has call sites of its own. `mark` keeps the compiler from folding two into one. */
static inline __attribute__((always_inline)) void batch(enum kind kind, struct callees to, int mark)
{
    /* Batches vary in length, so that the program cannot keep step with the sampler. */
    for (long i = BATCH / 2 + random() % BATCH; i > 0; i--) {
        if (kind == DOT)
            to.dot(&dot_length, vector, &one, vector, &one);
        else if (kind == NORM)
            to.norm(&norm_length, vector, &one);
        else if (kind == PRODUCT)
            to.multiply("N", "N", &order, &order, &order, &alpha, vector, &order, vector, &order,
                        &beta, product, &order, 1, 1);
        else if (kind == TRANSFORM)
            to.transform(plan, input, output);
        else
            for (int j = 0; j < 100; j++)
                sink += j;
        sink = mark;
    }
}

static __attribute__((noinline)) void batch_direct(enum kind kind)
{
    batch(kind, (struct callees){ddot_, dnrm2_, dgemm_, fftw_execute_dft}, 1);
}

static __attribute__((noinline)) void batch_late(enum kind kind)
{
    batch(kind, (struct callees){ddot_, dnrm2_, dgemm_, fftw_execute_dft}, 2);
}

static __attribute__((noinline)) void batch_pointer(enum kind kind)
{
    batch(kind, pointers, 3);
}

static void prepare(void)
{
    input = fftw_alloc_complex(POINTS);
    output = fftw_alloc_complex(POINTS);
    plan = fftw_plan_dft_1d(POINTS, input, output, FFTW_FORWARD, FFTW_ESTIMATE);
    memset(input, 0, POINTS * sizeof(*input));
    for (int i = 0; i < DOT_LENGTH; i++)
        vector[i] = 1 + i % 7;
}

static enum kind furthest_behind(const double *seconds)
{
    enum kind found = DOT;

    for (enum kind kind = DOT; kind < KINDS; kind++)
        if (seconds[kind] / weights[kind] < seconds[found] / weights[found])
            found = kind;
    return found;
}

int main(int argc, char **argv)
{
    if (argc != 3)
        errx(2, "usage: shares direct|late|pointer SECONDS");

    void (*first)(enum kind) = strcmp(argv[1], "pointer") ? batch_direct : batch_pointer;
    void (*second)(enum kind) = strcmp(argv[1], "late") ? first : batch_late;
    double length = strtod(argv[2], NULL), seconds[KINDS] = {0};

    prepare();

    double start = now(), last = start;

    while (last - start < length) {
        enum kind kind = furthest_behind(seconds);
        double before = last;

        (last - start < length / 5 ? first : second)(kind);
        last = now();
        seconds[kind] += last - before;
    }
    printf("{");
    for (enum kind kind = DOT; kind < KINDS; kind++)
        printf("\"%s\": %.6f, ", names[kind], seconds[kind]);
    printf("\"wall_s\": %.6f}\n", last - start);
    return 0;
}
