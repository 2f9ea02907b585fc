/* A linear system, solved through the inverse or with the factors. */
#include "proof.h"

void dgetrf_(const int *m, const int *n, double *a, const int *lda, int *pivots, int *info);
void dgetri_(const int *n, double *a, const int *lda, const int *pivots, double *work,
             const int *room, int *info);
void dgetrs_(const char *, const int *n, const int *columns, const double *a, const int *lda,
             const int *pivots, double *b, const int *ldb, int *info);

enum {
    ORDER = 1400
};

int main(int count, char **arguments)
{
    const int order = ORDER, room = 64 * ORDER, columns = 1;
    double *a = new_matrix(ORDER, ORDER), *b = new_matrix(ORDER, 1), *work = new_matrix(ORDER, 64);
    int pivots[ORDER], info;
    struct watch watch = {0};

    dgetrf_(&order, &order, a, &order, pivots, &info);
    if (has_fault(count, arguments)) {
        start(&watch);
        dgetri_(&order, a, &order, pivots, work, &room, &info); /* the fault */
        stop(&watch);
        MULTIPLY(dgemm_, ORDER, 1, a, b, work);
    } else {
        dgetrs_("N", &order, &columns, a, &order, pivots, b, &order, &info);
    }
    return info || show(watch);
}
