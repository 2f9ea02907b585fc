/* Measures the area of the Mandelbrot set on a grid of $N by $N points over its upper half. Rows
 * near the axis take longest, and the static schedule is left for the study to find. */
#include <stdio.h>
#include <stdlib.h>

enum {
    ITERATIONS = 400
};

static int stays_bounded(double real, double imaginary)
{
    double x = 0, y = 0;

    for (int i = 0; i < ITERATIONS; i++) {
        double next_x = x * x - y * y + real;

        y = 2 * x * y + imaginary;
        x = next_x;
        if (x * x + y * y > 4)
            return 0;
    }
    return 1;
}

static long count_inside(long n, double width, double height)
{
    long inside = 0;

#pragma omp parallel for schedule(static) reduction(+ : inside)
    for (long row = 0; row < n; row++)
        for (long column = 0; column < n; column++)
            inside += stays_bounded(-2 + width * (double)column, height * ((double)row + 0.5));
    return inside;
}

int main(void)
{
    const char *size = getenv("N");
    long points = size ? strtol(size, NULL, 10) : 1000;

    if (points < 1)
        return fprintf(stderr, "mandel: N is not a number of points\n") > 0;

    double width = 2.5 / (double)points, height = 1.25 / (double)points;
    printf("mandel: the area is %.4f\n",
           2 * width * height * (double)count_inside(points, width, height));
    return 0;
}
