/* A 3 by 3 matrix times many others, one by one or all in one call. */
#include "proof.h"

enum {
    ORDER = 3,
    MATRICES = 10000
};

int main(int count, char **arguments)
{
    bool fault = has_fault(count, arguments);
    long rounds = count > 2 ? strtol(arguments[2], NULL, 10) : 1;
    double *a = new_matrix(ORDER, ORDER), *b = new_matrix(ORDER, ORDER * MATRICES);
    double *c = new_matrix(ORDER, ORDER * MATRICES);
    struct watch watch = {0};

    start(&watch);
    while (rounds--) {
        for (int i = 0; fault && i < MATRICES * ORDER * ORDER; i += ORDER * ORDER)
            MULTIPLY(dgemm_, ORDER, ORDER, a, b + i, c + i); /* the fault */
        if (!fault)
            MULTIPLY(dgemm_, ORDER, ORDER * MATRICES, a, b, c);
    }
    stop(&watch);
    return show(watch);
}
