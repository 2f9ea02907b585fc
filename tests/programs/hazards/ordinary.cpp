/* A C++ program that throws, but never through a library. */
#include "steps.h"

#include <cstdio>
#include <stdexcept>
#include <vector>

extern "C" void dgesv_(const int *order, const int *columns, double *a, const int *lda, int *pivots,
                       double *b, const int *ldb, int *info);

STEP(solve)
{
    const int order = 2, one = 1;
    int singular = 0;

    for (int i = 0; i < number(argument); i++) {
        std::vector<double> a = {1, 2, 2, 4.0 + i % 2}, b = {1, 1};
        std::vector<int> pivots(order);
        int info = 0;

        try {
            dgesv_(&order, &one, a.data(), &order, pivots.data(), b.data(), &order, &info);
            if (info != 0)
                throw std::domain_error("singular");
        } catch (const std::domain_error &) {
            singular++;
        }
    }
    std::printf("%d singular\n", singular);
}
