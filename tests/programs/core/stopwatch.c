/* stopwatch SHAPE COUNT SECONDS...: makes COUNT calls of each length, and prints as JSON what its
 * own clock saw. */
#include "support.h"
#include "work.h"

#include <math.h>

#define DEPTH 10
#define ORDER 160

static double callees;

static double multiply(void)
{
    static double a[ORDER * ORDER], c[ORDER * ORDER];
    const double one = 1, zero = 0;
    const int n = ORDER;

    for (int i = 0; i < n * n; i++)
        a[i] = c[i] = 1;

    double start = now();
    dgemm_("N", "N", &n, &n, &n, &one, a, &n, a, &n, &zero, c, &n, 1, 1);
    return now() - start;
}

static double call(const char *shape, double seconds)
{
    if (!strcmp(shape, "work_spin"))
        return work_spin(seconds);
    if (!strcmp(shape, "dasum_"))
        return dasum_(seconds);
    if (!strcmp(shape, "work_outer"))
        return work_outer(seconds, 2 * seconds, &callees);
    if (!strcmp(shape, "work_recurse"))
        return work_recurse(DEPTH, seconds);
    if (!strcmp(shape, "work_tail"))
        return work_tail(seconds);
    require(!strcmp(shape, "dgemm_"), "unknown shape");
    return multiply();
}

int main(int argc, char **argv)
{
    double total = 0, shortest = INFINITY, longest = 0;

    require(argc > 3, "too few arguments");
    for (int length = 3; length < argc; length++) {
        for (long left = strtol(argv[2], NULL, 10); left; left--) {
            double took = call(argv[1], strtod(argv[length], NULL));

            total += took;
            shortest = fmin(shortest, took);
            longest = fmax(longest, took);
        }
    }
    printf("{\"total\": %.9f, \"min\": %.9f, \"max\": %.9f, \"callees\": %.9f}\n", total, shortest,
           longest, callees);
    return 0;
}
