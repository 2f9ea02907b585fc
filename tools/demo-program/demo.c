/* A few long calls beside millions of tiny ones, as in a real solver. Each phase runs for a set
 * time, so the demo is as long on a slow BLAS as on a fast one. It prints what its own clock saw.
 */
#include <fftw3.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define ORDER 400
#define FFT_SIDE 512
#define DOT_LENGTH 128
#define DOTS_PER_STEP 10000

void dgemm_(const char *, const char *, const int *, const int *, const int *, const double *,
            const double *, const int *, const double *, const int *, const double *, double *,
            const int *, size_t, size_t);
void dposv_(const char *, const int *, const int *, double *, const int *, double *, const int *,
            int *, size_t);
double ddot_(const int *, const double *, const int *, const double *, const int *);

static const int order = ORDER;
static double a[ORDER * ORDER], b[ORDER * ORDER], c[ORDER * ORDER];
static fftw_complex field[FFT_SIDE * FFT_SIDE], spectrum[FFT_SIDE * FFT_SIDE];
static fftw_plan plan;

static double now(void)
{
    struct timespec time;

    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec * 1e-9;
}

static int multiply(void)
{
    const double one = 1, zero = 0;

    dgemm_("N", "N", &order, &order, &order, &one, a, &order, b, &order, &zero, c, &order, 1, 1);
    return 1;
}

static int solve(void)
{
    double right_side[ORDER];
    int columns = 1, info;

    memcpy(c, a, sizeof(c));
    memcpy(right_side, b, sizeof(right_side));
    dposv_("U", &order, &columns, c, &order, right_side, &order, &info, 1);
    if (info) {
        fprintf(stderr, "demo: dposv_ failed with info %d\n", info);
        exit(1);
    }
    return 1;
}

static int transform(void)
{
    fftw_execute(plan);
    return 1;
}

static int take_dot_products(void)
{
    const int length = DOT_LENGTH, stride = 1;

    for (int i = 0; i < DOTS_PER_STEP; i++)
        c[i] = ddot_(&length, a, &stride, b, &stride);
    return DOTS_PER_STEP;
}

/* A step returns the number of calls that it made. */
static void run_phase(const char *routine, int (*step)(void), double seconds)
{
    double start = now();
    long calls = 0;

    while (now() - start < seconds)
        calls += step();
    printf("demo: %9ld calls of %-12s in %.2f s\n", calls, routine, now() - start);
}

int main(void)
{
    for (int i = 0; i < ORDER * ORDER; i++) {
        a[i] = drand48() - 0.5;
        b[i] = drand48() - 0.5;
    }
    for (int i = 0; i < ORDER; i++)
        a[i * ORDER + i] = ORDER; /* positive definite, as dposv_ needs */
    plan = fftw_plan_dft_2d(FFT_SIDE, FFT_SIDE, field, spectrum, FFTW_FORWARD, FFTW_ESTIMATE);
    for (int i = 0; i < FFT_SIDE * FFT_SIDE; i++)
        field[i][0] = drand48();

    run_phase("dgemm_", multiply, 1.0);
    run_phase("dposv_", solve, 0.4);
    run_phase("fftw_execute", transform, 0.3);
    run_phase("ddot_", take_dot_products, 0.8);
    fftw_destroy_plan(plan);
    return 0;
}
