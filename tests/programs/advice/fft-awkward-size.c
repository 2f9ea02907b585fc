/* Transforms of a prime length, or of the next that has only small factors. */
#include "proof.h"

#include <fftw3.h>

int main(int count, char **arguments)
{
    int length = has_fault(count, arguments) ? 100003 : 100352;
    fftw_complex *in = (fftw_complex *)new_matrix(2, length);
    fftw_complex *out = (fftw_complex *)new_matrix(2, length);
    fftw_plan plan = fftw_plan_dft_1d(length, in, out, FFTW_FORWARD, FFTW_ESTIMATE);
    struct watch watch = {0};

    start(&watch);
    for (int i = 0; i < 30; i++)
        fftw_execute(plan); /* the fault */
    stop(&watch);
    return show(watch);
}
