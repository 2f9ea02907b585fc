/* A library whose ddot_ is a piece of metered work, so that profilers find it as they would BLAS.
 */
#include "meter.h"

void ddot_(struct meter *meter);

void ddot_(struct meter *meter)
{
    /* Makes the function begin with a push, as real routines do. */
    __asm__ volatile("" ::: "rbx");
    meter->inside += meter__work(meter);
}
