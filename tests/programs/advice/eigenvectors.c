/* For the example in docs/rules.md: eigenvectors by QR iteration, or only the eigenvalues. */
#include "proof.h"

void dsyev_(const char *job, const char *part, const int *n, double *a, const int *lda,
            double *values, double *work, const int *room, int *info);

int main(int count, char **arguments)
{
    const int n = 500, room = 64 * n;
    double *a = new_matrix(n, n), *values = new_matrix(n, 1), *work = new_matrix(n, 64);
    int info;

    dsyev_(has_fault(count, arguments) ? "V" : "N", "U", &n, a, &n, values, work, &room, &info);
    return info;
}
