#!/usr/bin/env bats
# Choosing what to profile.

load common
load core

three_routines() {
    reference_blas
    profile --exact "$@" -- "$PUPPET" ddot=2 dscal=3 dgemm=5 load="$WORK" work=7
}

@test "the default groups take the BLAS routines and nothing else" {
    three_routines
    calls_are ddot_=2 dscal_=3 dgemm_=5
    check "row(\"ddot_\").library == \"$PWD/lib/libblas.so.3\""
}

@test "PEAK_TARGET selects functions, and the report's head names them" {
    PEAK_TARGET=ddot_,work_add three_routines
    calls_are ddot_=2 work_add=7
    head -n 6 report | grep 'ddot_.*work_add'
}

@test "PEAK_TARGET_CONFIG and PEAK_TARGET_GROUP select groups" {
    PEAK_TARGET_CONFIG=blas three_routines
    calls_are ddot_=2 dscal_=3 dgemm_=5
    PEAK_TARGET_GROUP=FFTW three_routines -t dscal_
    calls_are dscal_=3
    head -n 6 report | grep FFTW
}

@test "PEAK_TARGET_CONFIG_ENV and PEAK_TARGET_FILE name a file" {
    printf 'dscal_\nwork_add\n' >names
    PEAK_TARGET_CONFIG_ENV=names three_routines
    calls_are dscal_=3 work_add=7
    PEAK_TARGET_FILE=names three_routines
    calls_are dscal_=3 work_add=7
}

@test "the three lists merge, and a name in all of them counts once" {
    printf 'ddot_\nwork_add\n' >names
    three_routines -t ddot_,ddot_ -g BLAS -f names
    calls_are ddot_=2 dscal_=3 dgemm_=5 work_add=7
}

@test "an option overrides its own variable and no other" {
    echo work_add >names
    PEAK_TARGET=ddot_ PEAK_TARGET_CONFIG_ENV=names three_routines --target dscal_
    calls_are dscal_=3 work_add=7
}

@test "globs select every symbol that fits" {
    three_routines -t '[sd]dot_,dge?m_,work_*'
    calls_are ddot_=2 dgemm_=5 work_add=7
}

@test "library!symbol selects the symbol in that library alone" {
    reference_blas
    cp "$WORK" lib/libother.so
    steps=(load="$WORK" work=2 load="$PWD/lib/libother.so" work=3)
    profile --exact -t work_add -- "$PUPPET" "${steps[@]}"
    calls_are work_add=2 work_add=3
    profile --exact -t 'libother!work_add' -- "$PUPPET" "${steps[@]}"
    calls_are work_add=3
    check 'row("work_add").library | endswith("/libother.so")'
}

@test "a helper outside the groups can be named" {
    # The reference dgemm_ asks lsame_ about each of its two flags.
    three_routines -t lsame_
    calls_are lsame_=10
}

@test "a C++ name selects each overload and instance" {
    profile --exact -t 'solver::step,solver::Grid::sum' -- "$CORE/overloads"
    check '[.routines[].calls] | sort == [2, 3, 5, 7]'
    check 'row("solver::step(double, int)").calls == 3'
    check '[.routines[] | select(.name | contains("Grid<float>::sum")).calls] == [7]'
}

@test "parameters, template arguments or the mangled name select one C++ function" {
    profile --exact -t 'solver::step(double, int),solver::Grid<int>::sum' -- "$CORE/overloads"
    check '[.routines[].calls] | sort == [3, 5]'
    profile --exact -t _ZN6solver4stepEi -- "$CORE/overloads"
    check '[.routines[].calls] == [2]'
}

@test "a local function of the executable is profiled" {
    reference_blas
    profile --exact -t squared_norm,ddot_ -- "$CORE/small"
    calls_are squared_norm=13 ddot_=13
    check "row(\"squared_norm\").library == \"$CORE/small\""
}

@test "a static program's BLAS and own functions are profiled" {
    cp "$CORE/small_static" .
    profile --exact -g BLAS -t squared_norm -- ./small_static
    calls_are squared_norm=13 ddot_=13
    profile --exact -- sh -c './small_static; ./small_static'
    calls_are ddot_=26
}

@test "a stripped program's names come from its separate debug file" {
    reference_blas
    objcopy --only-keep-debug "$CORE/small" small.debug
    objcopy --strip-all --add-gnu-debuglink=small.debug "$CORE/small" small
    profile --exact -t squared_norm,ddot_ -- ./small
    calls_are squared_norm=13 ddot_=13
    rm small.debug
    profile --exact -t squared_norm,ddot_ -- ./small
    calls_are ddot_=13
    grep 'squared_norm' report
}

@test "a misspelt name gets a warning with the likely spelling" {
    three_routines -t DGEMM,ddot_
    calls_are ddot_=2
    grep 'DGEMM.*dgemm_' report
}

@test "list prints the merged targets, one a line, each once" {
    printf 'my_solver\ndgemm_\n' >names
    PEAK_TARGET=dgemm_,other "$PEAK" list -g blas -f names >listed
    for name in my_solver other dgemm_ cblas_dgemm zdotc_; do
        grep -qx "$name" listed
    done
    same "" "$(sort listed | uniq -d)"
    lacks ' |^(dgesv_|lsame_)$' listed
}

@test "list's default holds all five groups, and every routine of the reference BLAS" {
    "$PEAK" list | sort >listed
    for name in dsyevd_ LAPACKE_dgesv fftw_execute fftwf_plan_dft_1d dfftw_execute_dft_ pdgemm_ pdgetrf_; do
        grep -qx "$name" listed
    done
    lacks '^(lsame_|dlamch_|xerbla_)$' listed
    nm -D --defined-only "$BLAS" | awk '$2 == "T" {print $3}' | grep -E '^(cblas_.*|[a-z0-9_]*_)$' |
        grep -vE 'sub_$|lsame|xerbla|cabs1' | sort >exported
    [ "$(wc -l <exported)" -gt 280 ]
    same "" "$(comm -23 exported listed)"
}

@test "list shows what would be probed in a library or a process" {
    reference_blas
    "$PEAK" list -t ddot_,dgesv_ lib/libblas.so.3 >listed
    grep -w ddot_ listed
    lacks 'dgesv_|dgemm_' listed
    puppet code=ddot_
    "$PEAK" list -t ddot_ -p "$JOB" >listed
    grep -w ddot_ listed
    grep -F "$PWD/lib/libblas.so.3" listed
    touch go
    wait "$JOB"
    same "ddot_ intact" "$(cat out)"
}
