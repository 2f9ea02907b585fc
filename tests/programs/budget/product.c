/* product ORDER COUNT
 *
 * Multiplies matrices COUNT times, and prints the time that took as JSON. */
#include "numerics.h"

#include <err.h>
#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv)
{
    if (argc != 3)
        errx(2, "usage: product ORDER COUNT");

    const double alpha = 1, beta = 1;
    int order = (int)strtol(argv[1], NULL, 10);
    /* Never written, so that even a very large one takes no memory. */
    double *factor = calloc((size_t)order * order, sizeof(double));
    double *result = calloc((size_t)order * order, sizeof(double));

    if (!factor || !result)
        err(1, "calloc");

    double start = now();

    for (long i = strtol(argv[2], NULL, 10); i > 0; i--)
        dgemm_("N", "N", &order, &order, &order, &alpha, factor, &order, factor, &order, &beta,
               result, &order, 1, 1);
    printf("{\"wall_s\": %.6f}\n", now() - start);
    free(factor);
    free(result);
    return 0;
}
