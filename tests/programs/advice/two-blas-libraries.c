/* Two products, as by two plug-ins that bring a BLAS each, or that share one. The libraries are the
 * second and third arguments. */
#include "proof.h"

#include <dlfcn.h>

enum {
    ORDER = 600
};

int main(int count, char **arguments)
{
    bool fault = has_fault(count, arguments);
    double *a = new_matrix(ORDER, ORDER), *c = new_matrix(ORDER, ORDER);
    struct watch watch = {0};

    for (int i = 2; i < count; i++) {
        void *library = dlopen(arguments[fault ? i : 2], RTLD_NOW | RTLD_LOCAL);
        gemm *multiply = library ? (gemm *)dlsym(library, "dgemm_") : NULL;

        if (!multiply)
            return 1;
        start(&watch);
        MULTIPLY(multiply, ORDER, ORDER, a, a, c); /* the fault */
        stop(&watch);
    }
    return show(watch);
}
