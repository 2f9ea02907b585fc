#!/usr/bin/env bats
# One logical call counts once, whatever layers it passes through in each real library.

load common
load core

BLAS_CALLS=(cblas_dgemm=3 dgemm_=5 cblas_ddot=7 ddot_=11 cblas_zgerc=2)
C_FFT_CALLS=(fftw_plan_dft_1d=1 fftwf_plan_dft_r2c_2d=1 fftw_execute=3 fftw_execute_dft=5
    fftwf_execute=7 fftw_destroy_plan=1 fftwf_destroy_plan=1)
FORTRAN_FFT_CALLS=(dfftw_plan_dft_1d_=1 dfftw_execute_=3 dfftw_execute_dft_=5 dfftw_destroy_plan_=1)

# layers PART LIBRARY...
layers() {
    profile --exact -- "$CORE/layers" "$1" "${SUFFIX:-}" "${@:2}"
}

counts_blas_once() {
    layers blas "$@"
    calls_are "${BLAS_CALLS[@]}"
}

counts_lapack_once() {
    layers lapack "$@"
    check 'row("dgesv_") | .calls == 4 and .complete'
}

counts_lapacke_once() {
    layers lapacke "$@"
    check 'row("LAPACKE_dgesv").calls == 6 and row("LAPACKE_dgeqrf").calls == 9'
    check '[.routines[].name | select(test("dgesv|dgeqrf"))] | length == 2'
}

find_mkl() {
    [ -n "${MKLROOT:-}" ] || skip "set MKLROOT to test against MKL"
    MKL=$(find "$MKLROOT/lib/" -name libmkl_rt.so -not -path '*/ia32/*' -print -quit)
    [ -n "$MKL" ]
    export MKL_THREADING_LAYER=sequential
}

@test "reference BLAS and CBLAS" {
    private_libraries "$BLAS"
    counts_blas_once libblas.so.3
}

@test "a call is recorded under the outermost name that is a target" {
    private_libraries "$BLAS"
    profile --exact -t dgemm_,cblas_ddot,ddot_ -- "$CORE/layers" blas "" libblas.so.3
    calls_are dgemm_=8 cblas_ddot=7 ddot_=11
}

@test "reference LAPACK, whose calls to other routines are not forwarding" {
    private_libraries "$BLAS" "$LAPACK"
    counts_lapack_once liblapack.so.3
    check 'row("dgetrf_").calls == 4 and row("dgetrs_").calls == 4'
}

@test "LAPACKE on reference LAPACK, workspace queries included" {
    private_libraries "$BLAS" "$LAPACK" "$LIBDIR/liblapacke.so.3"
    counts_lapacke_once liblapacke.so.3
    check 'row("dgetrf_").calls == 6 and row("dgeqr2_").calls == 9'
}

@test "OpenBLAS, directly and through its libblas and liblapack" {
    private_libraries "$LIBDIR"/openblas-pthread/lib{openblas.so.0,blas.so.3,lapack.so.3} \
        "$LIBDIR/liblapacke.so.3"
    counts_blas_once libopenblas.so.0
    counts_lapack_once libopenblas.so.0
    counts_blas_once libblas.so.3
    counts_lapack_once liblapack.so.3
    counts_lapacke_once liblapacke.so.3
}

@test "OpenBLAS with 64-bit integers" {
    private_libraries "$LIBDIR"/openblas64-pthread/lib{openblas64.so.0,blas64.so.3,lapack64.so.3}
    counts_blas_once libopenblas64.so.0
    counts_blas_once libblas64.so.3
    counts_lapack_once liblapack64.so.3
}

@test "BLIS" {
    private_libraries "$LIBDIR"/blis-serial/lib{blis.so.4,blas.so.3}
    counts_blas_once libblis.so.4
    counts_blas_once libblas.so.3
}

@test "FFTW from C" {
    private_libraries "$LIBDIR"/libfftw3{,f}.so.3
    profile --exact -- "$CORE/fft"
    calls_are "${C_FFT_CALLS[@]}"
}

@test "FFTW from Fortran" {
    private_libraries "$LIBDIR/libfftw3.so.3"
    profile --exact -- "$CORE/fft_fortran"
    calls_are "${FORTRAN_FFT_CALLS[@]}"
}

@test "MKL, through libmkl_rt and the interface library that it loads" {
    find_mkl
    for layer in LP64 ILP64 GNU,LP64; do
        MKL_INTERFACE_LAYER=$layer counts_blas_once "$MKL"
    done
    counts_lapack_once "$MKL"
    counts_lapacke_once "$MKL"
}

@test "MKL's _64 names" {
    find_mkl
    SUFFIX=64 layers blas "$MKL"
    check '[.routines[].calls] | sort == [2, 3, 5, 7, 11]'
    check 'all(.routines[]; .complete and (.name | test("_64_?$")))'
}

@test "MKL's FFTW interface" {
    find_mkl
    profile --exact -- env LD_PRELOAD="$MKL" "$CORE/fft"
    calls_are "${C_FFT_CALLS[@]}"
    check 'all(.routines[]; .library | contains("libmkl"))'
    profile --exact -- env LD_PRELOAD="$MKL" "$CORE/fft_fortran"
    calls_are "${FORTRAN_FFT_CALLS[@]}"
}
