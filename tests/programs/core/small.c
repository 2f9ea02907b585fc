/* Calls a function of its own 13 times, and ddot_ from there. It is linked both ways. */
#include "support.h"

static __attribute__((noinline)) double squared_norm(const double *x, int length)
{
    const int stride = 1;

    return ddot_(&length, x, &stride, x, &stride);
}

int main(void)
{
    const double x[] = {3, 4};

    for (int i = 0; i < 13; i++)
        require(squared_norm(x, 2) == 25, "wrong result");
    return 0;
}
