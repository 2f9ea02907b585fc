#!/usr/bin/env bats
# Real programs under --exact: the same result, and the counts that another tool found.

load common
load core

WORKLOADS=$ROOT/tests/workloads
# Ranks that spin while they wait crawl when the machine has other work.
export OMPI_MCA_mpi_yield_when_idle=1

# entries NAME: the calls of that name, over all libraries.
entries() {
    jq --arg name "$1" '[.routines[] | select(.name == $name).calls] | add // 0' profile.json
}

# matches NAME OPTION...: with these options, the result is unchanged and the counts are those in the
# file `counts`.
matches() {
    profile --exact "${@:2}" -- "$WORKLOADS/$1"
    diff expected out
    check 'all(.routines[]; .complete)'
    while read -r name _; do
        echo "$name $(entries "$name")"
    done <counts >counted
    diff counts counted
}

workload() {
    local libraries=("$LIBDIR"/openblas-pthread/lib{openblas.so.0,blas.so.3,lapack.so.3} "$LIBDIR/libfftw3.so.3")
    private_libraries "${libraries[@]}"
    "$WORKLOADS/$1" >expected
    [ -s expected ]

    cp "$WORKLOADS/$1.counts" counts
    matches "$1" -t "$(cut -d' ' -f1 counts | paste -sd,)"

    grep -v '^mpi_' "$WORKLOADS/$1.counts" >counts
    matches "$1"
}

long_workload() {
    [ "${PEAK_TEST_ALL:-}" = 1 ] || skip "set PEAK_TEST_ALL=1 to run it"
    workload "$1"
}

@test "numpy-dense" {
    workload numpy-dense
}

@test "lapack-suite" {
    workload lapack-suite
}

@test "octave-dense" {
    workload octave-dense
}

@test "hpcc" {
    workload hpcc
}

@test "scalapack-lu" {
    workload scalapack-lu
}

@test "numpy-tiny" {
    long_workload numpy-tiny
}

@test "qe-scf" {
    long_workload qe-scf
}

@test "qe-scf-mpi" {
    long_workload qe-scf-mpi
}
