#!/usr/bin/env bats
# Sizes and flops, against values worked out from the formulas in docs/sizes.md.
# shellcheck disable=SC2016

load common
load core

DIAL=$PROGRAMS/sizes/dial

# dial STEP...: profiles them, with the options in OPTIONS.
dial() {
    profile --exact "${OPTIONS[@]}" -- "$DIAL" "$@"
}

# flops_are NAME=FLOPS...: exactly, or to within a billionth if they are huge or no whole number.
# A routine that leaves by a tail call may have returned unseen, and then has fewer.
flops_are() {
    local pair
    for pair; do
        check "row(\"${pair%=*}\") as \$row | (${pair#*=}) as \$flops |
            (\$row.missed_calls > 0 and \$row.flops_quality != \"exact\" and \$row.flops < \$flops) or
            \$row.flops_quality == \"${QUALITY:-exact}\" and
            (\$row.flops - \$flops | fabs) <= (if \$flops == (\$flops | floor) and \$flops < 1e15 then 0 else \$flops / 1e9 end)" || return
    done
}

# shapes_are NAME 'CALLS KIND SIZES OPTIONS'...
shapes_are() {
    same "$(printf '%s\n' "${@:2}" | sort)" "$(jq -r --arg name "$1" '.routines[] | select(.name == $name).shapes[] |
        [.calls, .kind, (.sizes // {} | to_entries[] | "\(.key)=\(.value)"), .options // empty] | join(" ")' profile.json | sort)"
}

fortran_blas() {
    dial "$@" '2*dgemm_ N t 3 5 7 1.0 x 9 x 9 1.0 x 9' 'zgemm_ N N 3 5 7 1.0 x 9 x 9 1.0 x 9' \
        'strsm_ L U N N 3 5 1.0 x 9 x 9' 'ctrsm_ R U N N 3 5 1.0 x 9 x 9' 'dsyrk_ U N 3 5 1.0 x 9 1.0 x 9' \
        'dgemv_ T 3 5 1.0 x 9 x 1 1.0 x 1' 'ddot_ 11 x 1 x 1' 'ddot_ -4 x 1 x 1' 'daxpy_ 13 1.0 x 1 x 1' \
        'dnrm2_ 17 x 1' 'zscal_ 19 2.0 x 1' 'dcopy_ 23 x 1 x 1' 'idamax_ 29 x 1' 'dasum_ 31 x 1'
    flops_are dgemm_=420 zgemm_=840 strsm_=45 ctrsm_=300 dsyrk_=45 dgemv_=30 ddot_=22 daxpy_=26 \
        dnrm2_=34 zscal_=114 dcopy_=0 dasum_=31
    shapes_are dgemm_ '2 exact m=3 n=5 k=7 transa=N transb=T'
    shapes_are idamax_ '1 exact n=29'
}

c_blas() {
    dial "$@" 'cblas_dgemm =101 =111 =112 =3 =5 =7 x =9 x =9 x =9' 'cblas_ddot =11 x =1 x =1' \
        'cblas_dtrsm =102 =142 =121 =111 =131 =3 =5 x =9 x =9' 'cblas_zdotc_sub =13 x =1 x =1 x' \
        'cblas_zhemm =101 =141 =122 =3 =5 1.0 x =9 x =9 1.0 x =9' 'cblas_daxpy =17 x =1 x =1'
    flops_are cblas_dgemm=210 cblas_ddot=22 cblas_dtrsm=75 cblas_zdotc_sub=104 cblas_zhemm=360 cblas_daxpy=34
    shapes_are cblas_dgemm '1 exact m=3 n=5 k=7 layout=R transa=N transb=T'
    shapes_are cblas_dtrsm '1 exact m=3 n=5 side=R uplo=U transa=N diag=N'
    check '.flops == 805'
}

lapack() {
    dial "$@" 'dgetrf_ 6 3 x 9 x x' 'zpotrf_ L 6 x 9 x' 'dgeqrf_ 3 6 x 9 x x -1 x' 'dgeqrf_ 3 6 x 9 x x 99 x' \
        'dsyevd_ V U 3 x 9 x x 99 x -1 x' 'dsyevd_ N U 3 x 9 x x 99 x 99 x' 'dgesvd_ N N 6 3 x 9 x x 9 x 9 x 99 x' \
        'dgehrd_ 9 2 4 x 9 x x 99 x' 'dpbtrf_ U 2 5 x 9 x'
    flops_are dgehrd_=198 dpbtrf_=5 dgetrf_=45 zpotrf_=288 dsyevd_=36 dgesvd_=180
    shapes_are dsyevd_ '1 query' '1 exact n=3 jobz=N uplo=U'
    check '.flops == 45 + 288 + 90 + 36 + 180 + 198 + 5'
}

@test "reference BLAS, CBLAS and LAPACK" {
    private_libraries "$BLAS" "$LAPACK"
    fortran_blas lib=libblas.so.3
    c_blas lib=libblas.so.3
    lapack lib=liblapack.so.3
}

@test "OpenBLAS with 32-bit integers" {
    private_libraries "$LIBDIR/libopenblas.so.0"
    fortran_blas lib=libopenblas.so.0
    c_blas lib=libopenblas.so.0
    lapack lib=libopenblas.so.0
}

# A stride of 0 makes them return at once.
@test "OpenBLAS with 64-bit integers, and a vector that needs them" {
    private_libraries "$LIBDIR/libopenblas64.so.0"
    fortran_blas lib=libopenblas64.so.0 wide
    lapack lib=libopenblas64.so.0 wide
    dial lib=libopenblas64.so.0 wide 'dscal_ 5000000000 2.0 x 0' 'cblas_dscal =6000000000 x =0'
    flops_are dscal_=5000000000 cblas_dscal=6000000000
}

@test "LAPACKE, with real numbers by value before the workspace's size" {
    private_libraries "$BLAS" "$LAPACK" "$LIBDIR/liblapacke.so.3"
    dial lib=liblapacke.so.3 'LAPACKE_dgeqrf =101 =6 =3 x =9 x' 'LAPACKE_dpotrf_work =102 =U =6 x =9' \
        'LAPACKE_dgelsd_work =102 =6 =3 =1 x =9 x =9 x x x =-1 x' \
        'LAPACKE_dgelsd_work =102 =6 =3 =1 x =9 x =9 x x x =9999 x'
    flops_are LAPACKE_dgeqrf=90 LAPACKE_dpotrf_work=72 LAPACKE_dgelsd_work=252
    shapes_are LAPACKE_dgeqrf '1 exact m=6 n=3 layout=R'
    shapes_are LAPACKE_dgelsd_work '1 query' '1 exact m=6 n=3 nrhs=1'
}

@test "nested and recursive calls count once, however returns are seen" {
    private_libraries "$BLAS" "$LAPACK"
    for returns in auto instruction none; do
        OPTIONS=(--returns "$returns")
        dial lib=liblapack.so.3 'dgetrf_ 96 96 x 96 x x'
        QUALITY=$([ "$returns" != none ] || echo estimate) flops_are dgetrf_=589824
        check '.flops == 589824 and row("dgemm_").flops > 0 and row("dgetrf2_").calls > 2'
        shapes_are dgetrf2_ '1 exact m=96 n=64' '1 exact m=32 n=32'
    done
}

@test "a call that does not return adds no flops, but its callees do" {
    cc -shared -fPIC -x c -o stub.so - <<<'void _exit(int);
        void dgemm_(char *a, char *b, int *m, int *n, int *k) { if (*m == 6000) _exit(0); }
        void dgetrf_(int *m) { int n = 10; dgemm_("N", "N", &n, &n, &n); _exit(0); }'
    dial lib=./stub.so 'dgemm_ N N 3 5 7' 'dgemm_ N N 6000 6000 6000'
    check '[., row("dgemm_")] | all(.flops == 210 and .flops_quality == "lower_bound")'
    check '.gflops_per_s_quality == "lower_bound"'
    dial lib=./stub.so 'dgetrf_ 6000 6000'
    check 'row("dgetrf_").flops == null and .flops == 2000 and .flops_quality == "lower_bound"'
}

@test "an option in a page that the program has not touched is read" {
    [ "$(uname -r | cut -d. -f1)" -ge 6 ] || skip "needs Linux 6.0"
    reference_blas
    dial lib=libblas.so.3 'dtrsm_ cold:R U N N 3 5 1.0 x 9 x 9'
    flops_are dtrsm_=75
}

@test "an argument that cannot be read makes the size unknown, and leaves the job alone" {
    echo 'void dgemm_(void) {}' | cc -shared -fPIC -x c -o stub.so -
    dial lib=./stub.so 'dgemm_ N N 3 5 7' 'dgemm_ N N 3 =8 7'
    shapes_are dgemm_ '1 unknown' '1 exact m=3 n=5 k=7 transa=N transb=N'
    check 'row("dgemm_") | .flops == 210 and .flops_quality != "exact"'
}

@test "flops stay exact past 2^64, in buckets, and when there is no room for buckets" {
    echo 'void dgemm_(void) {} void zgemm_(void) {}' | cc -shared -fPIC -fno-ipa-icf -x c -o stub.so -
    dial lib=./stub.so '3*zgemm_ N N 1073741824 1073741824 1073741824' '1000*dgemm_ N N i 3 5'
    flops_are 'zgemm_=24 * pow(2; 90)' dgemm_=15015000
    check 'row("dgemm_").shapes | (map(.calls) | add) == 1000 and length < 100'
    check 'row("dgemm_").shapes | any(.kind == "bucketed" and .sizes.m == 256 and .calls == 256)'

    local steps=() m n
    for m in {0..15}; do
        for n in {0..15}; do
            steps+=("dgemm_ N N $((1 << m)) $((1 << n)) 1")
        done
    done
    dial lib=./stub.so "${steps[@]}"
    flops_are 'dgemm_=2 * 65535 * 65535'
    check 'row("dgemm_").shapes | any(.kind == "other") and (map(.calls) | add) == 256'
}

@test "numpy" {
    private_libraries "$BLAS" "$LAPACK"
    profile --exact -- /usr/bin/python3 -c 'import numpy
numpy.ones((30, 50)) @ numpy.ones((50, 70))
numpy.linalg.solve(numpy.eye(30), numpy.ones((30, 2)))'
    flops_are cblas_dgemm=210000 dgesv_=21600
}

@test "FFTW's executions have the size and kind of their plans" {
    private_libraries "$LIBDIR"/libfftw3{,f}.so.3
    for returns in auto instruction; do
        OPTIONS=(--returns "$returns")
        dial lib=libfftw3.so.3 lib=libfftw3f.so.3 \
            'fftw_plan_dft_1d =16 x x =-1 =64 >p' '3*fftw_execute p' 'fftw_destroy_plan p' \
            'fftw_plan_dft_r2c_2d =4 =8 x x =64 >p' 'fftw_execute p' 'fftw_destroy_plan p' \
            'fftw_plan_many_dft =1 [12] =5 x =0 =1 =12 x =0 =1 =12 =-1 =64 >p' 'fftw_execute_dft p x x' \
            'fftw_plan_guru_dft =2 [4,2,2,2,1,1] =2 [3,8,8,2,24,24] x x =-1 =64 >p' 'fftw_execute p' \
            'fftwf_plan_r2r =4 [2,2,2,4] x x [0,0,0,0] =64 >p' 'fftwf_execute p' \
            wide 'fftwf_plan_guru64_dft_c2r =1 [8,1,1] =0 x x x =64 >p' 'fftwf_execute p'
        shapes_are fftw_execute '3 exact n=16 batch=1 c2c' '1 exact n0=4 n1=8 batch=1 r2c' '1 exact n0=4 n1=2 batch=6 c2c'
        shapes_are fftwf_execute '1 exact n=32 batch=1 r2r rank=4' '1 exact n=8 batch=1 c2r'
        flops_are 'fftw_execute=3 * 320 + 400 + 720' fftwf_execute=460 'fftw_execute_dft=300 * (12 | log2)'
    done
}

@test "FFTW from Fortran" {
    private_libraries "$LIBDIR/libfftw3.so.3"
    profile --exact -- "$CORE/fft_fortran"
    flops_are dfftw_execute_=960 dfftw_execute_dft_=1600
    dial lib=libfftw3.so.3 'dfftw_plan_guru_dft_ &p 2 [4,2] [1,4] [1,4] 1 [3] [8] [8] x x -1 64' 'dfftw_execute_ &p'
    shapes_are dfftw_execute_ '1 exact n0=4 n1=2 batch=3 c2c'
}

@test "a plan from before we attached has no size, rather than 0" {
    private_libraries "$LIBDIR/libfftw3.so.3"
    start "$DIAL" lib=libfftw3.so.3 'fftw_plan_dft_1d =16 x x =-1 =64 >p' write=ready await=go '2*fftw_execute p' >out
    JOB=$STARTED
    eventually test -e ready
    attach --exact -p "$JOB"
    release
    shapes_are fftw_execute '2 unknown'
    check 'row("fftw_execute").flops == null'
}

@test "a plan's size never passes to the next plan at its address" {
    cc -shared -fPIC -fno-ipa-icf -x c -o stub.so - <<<'long fftw_plan_dft_1d(void) { return 64; }
        long fftw_plan_dft_2d(void) { return 64; } void fftw_execute(void) {} void fftw_destroy_plan(void) {}'
    local steps=(lib=./stub.so 'fftw_plan_dft_1d =16 >p' 'fftw_execute p' 'fftw_destroy_plan p'
        'fftw_plan_dft_2d =2 =2 >p' 'fftw_execute p')
    OPTIONS=(-t 'fftw_plan_dft_1d,fftw_execute,fftw_destroy_plan')
    dial "${steps[@]}"
    shapes_are fftw_execute '1 exact n=16 batch=1 c2c' '1 unknown'
    OPTIONS=(-t 'fftw_plan_dft_1d,fftw_execute')
    dial "${steps[@]}"
    shapes_are fftw_execute '2 unknown'

    # Destructions of other plans, so many that their probe is shed.
    profile -- "$DIAL" "${steps[@]:0:3}" '1000000*fftw_destroy_plan =8' 'fftw_execute p'
    check 'row("fftw_destroy_plan").complete | not'
    shapes_are fftw_execute '1 exact n=16 batch=1 c2c' '1 unknown'
}

@test "the ranks of a grid share the flops of PBLAS and ScaLAPACK" {
    local matrix='x 1 1 [1,0,24,24,4,4,0,0,24]'
    private_libraries "$BLAS" "$LAPACK" "$LIBDIR/libscalapack-openmpi.so.2.2"
    profile --exact -- mpirun.openmpi --allow-run-as-root --oversubscribe --bind-to none --mca pml ob1 --mca btl self,vader -n 2 \
        "$DIAL" lib=libscalapack-openmpi.so.2.2 'Cblacs_pinfo x x' 'Cblacs_get =-1 =0 c' 'Cblacs_gridinit c R =1 =2' \
        "pdgemm_ N N 8 12 16 1.0 $matrix $matrix 1.0 $matrix" "pdgeqrf_ 12 6 $matrix x x -1 x" \
        "pzpotrf_ U 12 $matrix x" 'Cblacs_exit =0'
    flops_are pdgemm_=3072 pzpotrf_=2304 pdgeqrf_=0
    shapes_are pdgemm_ '2 exact m=8 n=12 k=16 transa=N transb=N grid=1x2'
    check '.flops == 5376 and ([.processes[].flops | values] == [2688, 2688])'
}

@test "MKL, whose interfaces differ in width and in how they return a complex number" {
    [ -n "${MKLROOT:-}" ] || skip "set MKLROOT to test against MKL"
    local mkl
    mkl=lib=$(find "$MKLROOT/lib/" -name libmkl_rt.so -not -path '*/ia32/*' -print -quit)
    export MKL_THREADING_LAYER=sequential
    fortran_blas "$mkl"
    c_blas "$mkl"
    lapack "$mkl"
    dial "$mkl" 'zdotc_ x 5 x 1 x 1' 'fftw_plan_dft_1d =16 x x =-1 =64 >p' 'fftw_execute p' \
        'dgemm_batch_ N N 3 5 7 1.0 [0,0] 9 [0,0] 9 1.0 [0,0] 9 1 0' wide 'dscal_64_ 5000000000 2.0 x 0'
    flops_are zdotc_=40 fftw_execute=320 dscal_64_=5000000000
    shapes_are dgemm_batch_ '1 exact m=3 n=5 k=7 batch=0 transa=N transb=N'
    MKL_INTERFACE_LAYER=GNU,ILP64 dial "$mkl" wide 'zdotc_ 5 x 1 x 1' 'dscal_ 5000000000 2.0 x 0'
    flops_are zdotc_=40 dscal_=5000000000
}
