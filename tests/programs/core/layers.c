/* layers blas|lapack|lapacke SUFFIX LIBRARY...: calls routines through each of their interfaces, in
 * whichever libraries it is given, and checks the results. SUFFIX ends every symbol, as in
 * dgemm_64. Integers are 64 bits wide: a 32-bit library on a little-endian machine reads the same
 * values from them. */
#include "support.h"

#include <complex.h>
#include <math.h>

enum {
    ROW_MAJOR = 101,
    COLUMN_MAJOR = 102,
    NO_TRANSPOSE = 111
};

typedef void *pointer;

static const char *suffix;
static long one = 1, two = 2;

static void *routine(const char *name)
{
    char symbol[64];

    snprintf(symbol, sizeof(symbol), "%s%s%s", name,
             *suffix && name[strlen(name) - 1] != '_' ? "_" : "", suffix);
    return find(RTLD_DEFAULT, symbol);
}

static void expect(double value, double expected)
{
    require(fabs(value - expected) < 1e-12, "wrong result");
}

static void multiply(void)
{
    void (*c_gemm)(int, int, int, long, long, long, double, pointer, long, pointer, long, double,
                   pointer, long) = routine("cblas_dgemm");
    void (*gemm)(pointer, pointer, pointer, pointer, pointer, pointer, pointer, pointer, pointer,
                 pointer, pointer, pointer, pointer, size_t, size_t) = routine("dgemm_");
    double a[] = {1, 2, 3, 4}, c[4], alpha = 1, beta = 0;

    for (int i = 0; i < 3; i++) {
        c_gemm(ROW_MAJOR, NO_TRANSPOSE, NO_TRANSPOSE, 2, 2, 2, 1, a, 2, a, 2, 0, c, 2);
        expect(c[1], 10);
    }
    for (int i = 0; i < 5; i++) {
        gemm("N", "N", &two, &two, &two, &alpha, a, &two, a, &two, &beta, c, &two, 1, 1);
        expect(c[3], 22);
    }
}

/* The reference cblas_ddot goes through ddotsub_, and its row-major cblas_zgerc through zgeru_. */
static void use_vectors(void)
{
    double (*c_dot)(long, pointer, long, pointer, long) = routine("cblas_ddot");
    double (*dot)(pointer, pointer, pointer, pointer, pointer) = routine("ddot_");
    void (*c_gerc)(int, long, long, pointer, pointer, long, pointer, long, pointer, long) =
        routine("cblas_zgerc");
    double complex z[] = {I, 2}, alpha = 1, update[4] = {0};
    double x[] = {3, 4};

    for (int i = 0; i < 7; i++)
        expect(c_dot(2, x, 1, x, 1), 25);
    for (int i = 0; i < 11; i++)
        expect(dot(&two, x, &one, x, &one), 25);
    for (int i = 0; i < 2; i++)
        c_gerc(ROW_MAJOR, 2, 2, &alpha, z, 1, z, 1, update, 2);
    expect(creal(update[0]), 2);
}

static void solve(void)
{
    void (*gesv)(pointer, pointer, pointer, pointer, pointer, pointer, pointer, pointer) =
        routine("dgesv_");

    for (int i = 0; i < 4; i++) {
        double a[] = {2, 1, 1, 3}, b[] = {4, 7};
        long pivots[2], info = 0;

        gesv(&two, &one, a, &two, pivots, b, &two, &info);
        expect(b[1], 2);
    }
}

/* LAPACKE_dgeqrf enters dgeqrf_ twice, the first time for the size of its workspace. */
static void solve_from_c(void)
{
    int (*gesv)(int, long, long, pointer, long, pointer, pointer, long) = routine("LAPACKE_dgesv");
    int (*geqrf)(int, long, long, pointer, long, pointer) = routine("LAPACKE_dgeqrf");

    for (int i = 0; i < 6; i++) {
        double a[] = {2, 1, 1, 3}, b[] = {4, 7};
        long pivots[2];

        expect(gesv(ROW_MAJOR, 2, 1, a, 2, pivots, b, 1), 0);
        expect(b[1], 2);
    }
    for (int i = 0; i < 9; i++) {
        double a[] = {3, 4, 1, 1}, tau[2];

        expect(geqrf(COLUMN_MAJOR, 2, 2, a, 2, tau), 0);
        expect(fabs(a[0]), 5);
    }
}

int main(int argc, char **argv)
{
    require(argc > 3, "too few arguments");
    suffix = argv[2];
    for (int i = 3; i < argc; i++)
        load(argv[i]);

    if (!strcmp(argv[1], "blas")) {
        multiply();
        use_vectors();
    } else if (!strcmp(argv[1], "lapack")) {
        solve();
    } else {
        solve_from_c();
    }
    return 0;
}
