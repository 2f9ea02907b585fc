/* Many transforms, with a plan for each or one for all. */
#include "proof.h"

#include <fftw3.h>

enum {
    LENGTH = 960,
    TRANSFORMS = 2000
};

int main(int count, char **arguments)
{
    fftw_complex *in = (fftw_complex *)new_matrix(2, LENGTH), *out = fftw_alloc_complex(LENGTH);
    bool fault = has_fault(count, arguments);
    fftw_plan plan = NULL;
    struct watch watch = {0};

    for (int i = 0; i < TRANSFORMS; i++) {
        start(&watch);
        if (fault || !plan) {
            fftw_destroy_plan(plan);
            plan = fftw_plan_dft_1d(LENGTH, in, out, FFTW_FORWARD, FFTW_ESTIMATE); /* the fault */
        }
        stop(&watch);
        fftw_execute(plan);
    }
    return show(watch);
}
