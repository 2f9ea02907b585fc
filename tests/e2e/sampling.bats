#!/usr/bin/env bats
# The time of what is not probed, and how reports mark it.
# shellcheck disable=SC2016

load common
load budget

PRODUCT=$PROGRAMS/budget/product

has_two_cores() {
    (($(env -u OMP_NUM_THREADS nproc) > 1))
}

# expect_share REPORTED TRUE: two jq expressions, for a share and for the program's own seconds.
expect_share() {
    check_own "def library(\$name): [.libraries[] | select(.path | test(\"/lib(\" + \$name + \")\")).share] | add;
        ($1) - ($2) / \$own.wall_s | fabs < 0.05"
}

# profile_shares MODE: only a thread that runs is sampled, so on a busy machine the program needs a
# core of its own to run for its 5 s.
profile_shares() {
    local priority=()
    if has_two_cores && chrt --fifo 1 true; then
        priority=(chrt --fifo 1)
    fi
    use_openblas
    profile -- "${priority[@]}" "$PROGRAMS/budget/shares" "$1" 5
    cat out
    for routine in ddot_ dnrm2_ dgemm_ fftw_execute_dft; do
        check "row(\"$routine\") | .complete == false and .total_quality == \"estimate\""
        expect_share "row(\"$routine\").share" "\$own.$routine"
    done
    expect_share 'library("blas|openblas")' '$own | .ddot_ + .dnrm2_ + .dgemm_'
    expect_share 'library("fftw3")' '$own.fftw_execute_dft'
    expect_share .outside_share '$own.own'
}

# Leaves a profile in which ddot_ was shed and dgemm_ was not.
profile_shed_and_exact() {
    use_reference_libraries
    profile -- "$STEPS" long dgemm_ 2 hot ddot_ spin ddot_ 500
}

# busy_for PID TICKS: the process has used that much CPU time.
busy_for() {
    (($(cut -d' ' -f14 "/proc/$1/stat") >= $2))
}

@test "shares of shed routines and of their libraries are within 5 points" {
    profile_shares direct
}

@test "shares are as good for call sites that first run after the shedding" {
    profile_shares late
}

@test "shares are as good for calls through a function pointer" {
    profile_shares pointer
}

@test "a library's worker threads are shown, apart from the program's calls" {
    has_two_cores || skip "OpenBLAS starts no worker on one core"
    use_openblas
    OPENBLAS_NUM_THREADS=2 profile -- "$PRODUCT" 2000 4
    check 'row("dgemm_") | .complete and .calls == 4'
    check '[.processes[].threads[] | select(.worker)] | length == 1'
    check_own '[.libraries[].workers_s] | add / $own.wall_s | . > 0.4 and . < 1.4'
    check '[.libraries[].share] | add <= 1.001'
    grep -q 'worker thread' report
}

@test "a job that entered one long dgemm_ before the attach does not look idle" {
    use_openblas
    start "$PRODUCT" 20000 1
    eventually busy_for "$STARTED" 20
    attach -d 2 -p "$STARTED"
    collect
    check '[.libraries[] | select(.path | test("blas")).share] | add > 0.8'
    check '[.routines[].calls] | add // 0 == 0'
    grep -Eq '^ *~[0-9.]+%.*blas' report
}

@test "JSON tells estimates and lower bounds from exact figures" {
    profile_shed_and_exact
    check 'row("dgemm_") | .complete and .total_quality == "exact"'
    check 'row("ddot_") | .complete == false and .total_quality == "estimate" and .total_error_s > 0'
    check '.complete == false and [.gaps[] | [.reason, .routine, .sampled]] == [["shed", "ddot_", true]]'
}

@test "text marks estimates and lower bounds, and explains the marks" {
    profile_shed_and_exact
    grep -Eq '^ddot_ .* >[0-9,]+ .* ~[0-9.]+%' report
    grep -Eq '^dgemm_ [^~><]*$' report
    grep -q '~ estimate, > at least' report
    grep -q '^Shed .*ddot_ at' report
}

@test "CSV marks the routine that was shed, and its numbers stay numbers" {
    profile_shed_and_exact
    "$PEAK" report --format csv profile.peak | tee profile.csv
    grep -Eq '^ddot_\*(,[0-9.]*){12}$' profile.csv
    grep -Eq '^dgemm_,2(,[0-9.]+){11}$' profile.csv
}

@test "a time that sampling could not cover is marked as a lower bound" {
    use_reference_libraries
    start "$STEPS" touch ready await armed long dgemm_ 1 touch called \
        await stopped long dgemm_ 1 touch missed await resumed >out
    eventually test -e ready
    attach -p "$STARTED"
    touch armed
    eventually test -e called
    kill -TSTP "$PROFILER"
    eventually grep -q '^State:.*stopped' "/proc/$PROFILER/status"
    touch stopped
    eventually test -e missed
    kill -CONT "$PROFILER"
    touch resumed
    collect
    check 'row("dgemm_") | .calls == 1 and .complete == false and .total_quality == "lower_bound"'
    check_own 'row("dgemm_").total_s < $own.dgemm_.long_s'
    grep -Eq '^dgemm_ .* >1 .* >[0-9.]+ m?s' report
    "$PEAK" report --format csv profile.peak | grep -q '^dgemm_\*,1,'
}

@test "the report says how to get exact figures and what they cost, only when some are not" {
    profile_shed_and_exact
    tr -s ' \n' ' ' <report | grep -Eq -- '--exact counts .* would add (about|at least) [0-9.]+ m?s'
    profile -- "$STEPS" long dgemm_ 1
    check '.complete'
    run -1 grep -- --exact report
}
