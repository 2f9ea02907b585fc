/* One matrix times many vectors, one by one or all in one call. */
#include "proof.h"

void dgemv_(const char *, const int *m, const int *n, const double *alpha, const double *a,
            const int *lda, const double *x, const int *incx, const double *beta, double *y,
            const int *incy);

int main(int count, char **arguments)
{
    const int n = 1200, vectors = 200, step = 1;
    const double one = 1;
    double *a = new_matrix(n, n), *x = new_matrix(n, vectors);
    double *y = new_matrix(n, vectors);
    bool fault = has_fault(count, arguments);
    struct watch watch = {0};

    start(&watch);
    for (int i = 0; fault && i < vectors * n; i += n)
        dgemv_("N", &n, &n, &one, a, &n, x + i, &step, &one, y + i, &step); /* the fault */
    if (!fault)
        MULTIPLY(dgemm_, n, vectors, a, x, y);
    stop(&watch);
    return show(watch);
}
