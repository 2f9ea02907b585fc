/* Multiplies two matrices of order $N. It scales well, and takes time as N cubed. */
#include <stdio.h>
#include <stdlib.h>

enum {
    BLOCK = 64
};

/* A block of rows of `b` stays in the cache while a block of rows of `c` uses it. */
static void multiply(long n, const double *a, const double *b, double *restrict c)
{
#pragma omp parallel
    for (long first = 0; first < n; first += BLOCK) {
#pragma omp for schedule(static) nowait
        for (long i = 0; i < n; i++)
            for (long k = first; k < first + BLOCK && k < n; k++)
                for (long j = 0; j < n; j++)
                    c[i * n + j] += a[i * n + k] * b[k * n + j];
    }
}

int main(void)
{
    const char *size = getenv("N");
    long order = size ? strtol(size, NULL, 10) : 1000;
    double *a = order > 0 && order < 1000000 ? calloc(3 * order * order, sizeof(*a)) : NULL;

    if (!a)
        return fprintf(stderr, "matrix: N is not a size that fits in memory\n") > 0;

    double *b = a + order * order, *c = b + order * order;
    for (long cell = 0; cell < order * order; cell++) {
        a[cell] = 1;
        b[cell] = (double)(cell % order);
    }
    multiply(order, a, b, c);

    int is_wrong = c[order * order - 1] != (double)order * (double)(order - 1);
    printf("matrix: the product of order %ld is %s\n", order, is_wrong ? "wrong" : "right");
    free(a);
    return is_wrong;
}
