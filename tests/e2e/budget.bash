# What the tests of the budget and of sampling share. Load it after common.
# shellcheck shell=bash disable=SC2034

STEPS=$PROGRAMS/budget/steps

use_reference_libraries() {
    private_libraries "$BLAS" "$LAPACK"
}

use_openblas() {
    private_libraries "$LIBDIR"/openblas-pthread/lib{blas.so.3,openblas.so.0} "$LIBDIR/libfftw3.so.3"
}

# check_own FILTER: as `check`, with $own as the JSON that the program printed.
check_own() {
    check "$(<out) as \$own | $1"
}
