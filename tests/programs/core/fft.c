/* FFTW from C, in two precisions. Each planner passes through others inside the library. */
#include "support.h"

#include <fftw3.h>

#define LENGTH 16

int main(void)
{
    static fftw_complex in[LENGTH] = {{1, 0}}, out[LENGTH];
    static fftwf_complex single_out[LENGTH];
    static float single_in[LENGTH] = {1};
    fftw_plan plan = fftw_plan_dft_1d(LENGTH, in, out, FFTW_FORWARD, FFTW_ESTIMATE);
    fftwf_plan single = fftwf_plan_dft_r2c_2d(4, 4, single_in, single_out, FFTW_ESTIMATE);

    for (int i = 0; i < 3; i++)
        fftw_execute(plan);
    for (int i = 0; i < 5; i++)
        fftw_execute_dft(plan, in, out);
    for (int i = 0; i < 7; i++)
        fftwf_execute(single);
    require(out[3][0] == 1 && single_out[3][0] == 1, "wrong result");
    fftw_destroy_plan(plan);
    fftwf_destroy_plan(single);
    return 0;
}
