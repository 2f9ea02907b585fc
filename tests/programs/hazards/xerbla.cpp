/* Escapes from an override of LAPACK's error handler, as Octave and R do. */
#include "escape.h"
#include "steps.h"

extern "C" void dgesv_(const int *order, const int *columns, double *a, const int *lda, int *pivots,
                       double *b, const int *ldb, int *info);

extern "C" void xerbla_(const char * /*routine*/, const int * /*position*/)
{
    escape();
}

static void solve_with_negative_order()
{
    const int order = -1, one = 1;
    double a = 1, b = 1;
    int pivot = 0, info = 0;

    dgesv_(&order, &one, &a, &one, &pivot, &b, &one, &info);
}

STEP(xerbla)
{
    run_rounds(argument, solve_with_negative_order);
}
