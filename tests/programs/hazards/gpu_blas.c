/* Takes the place of cuBLAS and rocBLAS, which are known by their sonames. */
int gpu_blas_version(void);

int gpu_blas_version(void)
{
    return 1;
}
