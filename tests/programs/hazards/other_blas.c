/* A BLAS of one routine, which runs half a megabyte of long instructions. Copied over the reference
 * BLAS, it crashes or gives a wrong result if a probe stays at any of the old offsets. */
#define REPEATS 40000
#define TEXT(value) #value
#define REPEAT(count) ".rept " TEXT(count) "\n"

double ddot_(const int *length, const double *x, const int *x_stride, const double *y,
             const int *y_stride);

double ddot_(const int *length, const double *x, const int *x_stride, const double *y,
             const int *y_stride)
{
    unsigned long check = 0;
    double sum = 0;

    __asm__ volatile(REPEAT(REPEATS) "movabs $0x10101010101, %%rax\nadd %%rax, %0\n.endr"
                     : "+r"(check)
                     :
                     : "rax");
    for (int i = 0; i < *length; i++)
        sum += x[i * *x_stride] * y[i * *y_stride];
    return check == REPEATS * 0x10101010101UL ? sum : -1;
}
