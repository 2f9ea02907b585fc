/* Multiplies matrices that are large enough for a BLAS to use its threads. */
#include <stdlib.h>

void dgemm_(const char *transpose_a, const char *transpose_b, const int *m, const int *n,
            const int *k, const double *alpha, const double *a, const int *lda, const double *b,
            const int *ldb, const double *beta, double *c, const int *ldc);

int main(void)
{
    const int order = 1500;
    const double one = 1;
    double *in = calloc(2L * order * order, sizeof(*in)), *out = in + (long)order * order;

    dgemm_("N", "N", &order, &order, &order, &one, in, &order, in, &order, &one, out, &order);
    free(in);
    return 0;
}
