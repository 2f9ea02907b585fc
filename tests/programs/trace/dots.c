/* dots CALLS */
#include <stdlib.h>

double ddot_(const int *n, const double *x, const int *x_step, const double *y, const int *y_step);

int main(int argc, char **argv)
{
    const double ones[] = {1, 1};
    const int length = 2, step = 1;
    long calls = argc > 1 ? strtol(argv[1], NULL, 10) : 0;
    double sum = 0;

    for (long i = 0; i < calls; i++)
        sum += ddot_(&length, ones, &step, ones, &step);
    return sum != 2.0 * (double)calls;
}
