/* A matrix product. The fault is in which library the test gives it. */
#include "proof.h"

enum {
    ORDER = 600
};

int main(void)
{
    double *a = new_matrix(ORDER, ORDER), *c = new_matrix(ORDER, ORDER);
    struct watch watch = {0};

    start(&watch);
    MULTIPLY(dgemm_, ORDER, ORDER, a, a, c); /* the fault */
    stop(&watch);
    return show(watch);
}
