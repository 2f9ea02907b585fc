/* Lets heat spread from one edge of a plate of $N by $N points. The steps are bound by memory, and
 * the sum of the heat is left serial for the study to find. */
#include <stdio.h>
#include <stdlib.h>

enum {
    STEPS = 240,
    STEPS_BETWEEN_SUMS = 4
};

static void relax(long n, const double *from, double *restrict to)
{
#pragma omp parallel for schedule(static)
    for (long row = 1; row < n - 1; row++)
        for (long at = row * n + 1; at < (row + 1) * n - 1; at++)
            to[at] = (from[at - 1] + from[at + 1] + from[at - n] + from[at + n]) / 4;
}

static double total_heat(long n, const double *plate)
{
    double sum = 0;

    for (long at = 0; at < n * n; at++)
        sum += plate[at];
    return sum;
}

int main(void)
{
    const char *size = getenv("N");
    long side = size ? strtol(size, NULL, 10) : 1000;
    double *plates = side > 0 && side < 1000000 ? malloc(2 * side * side * sizeof(double)) : NULL;

    if (!plates)
        return fprintf(stderr, "heat2d: N is not a size that fits in memory\n") > 0;

    double *plate[] = {plates, plates + side * side};
    for (long at = 0; at < side * side; at++)
        plate[0][at] = plate[1][at] = at < side ? 100 : 20;
    for (int step = 0; step < STEPS; step++) {
        if (step % STEPS_BETWEEN_SUMS == 0)
            printf("heat2d: step %d, heat %.1f\n", step, total_heat(side, plate[step % 2]));
        relax(side, plate[step % 2], plate[1 - step % 2]);
    }
    free(plates);
    return 0;
}
