/* Escapes from under a function of the program's own, and from under dgees_'s callback. */
#include "escape.h"
#include "steps.h"

extern "C" void dgees_(const char *vectors, const char *sort,
                       int (*select)(const double *, const double *), const int *order, double *a,
                       const int *lda, int *selected, double *real, double *imaginary,
                       double *schur, const int *ldvs, double *work, const int *lwork, int *flags,
                       int *info);

namespace solver
{

volatile int finished;

__attribute__((noinline)) void advance()
{
    escape();
    finished = finished + 1;
}

} // namespace solver

STEP(named)
{
    run_rounds(argument, solver::advance);
}

static void sort_eigenvalues()
{
    const int one = 1, lwork = 8;
    double a = 2, real = 0, imaginary = 0, schur = 0, work[lwork];
    int selected = 0, flags = 0, info = 0;
    auto select = [](const double *, const double *) {
        escape();
        return 1;
    };

    dgees_("N", "S", select, &one, &a, &one, &selected, &real, &imaginary, &schur, &one, work,
           &lwork, &flags, &info);
}

STEP(select)
{
    run_rounds(argument, sort_eigenvalues);
}
