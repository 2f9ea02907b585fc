#!/usr/bin/env bats
# What must hold on every kernel and back end. tests/e2e/kernels.bats runs this file with ATTACH set
# to the back end to ask for, and BACKEND to the one that must then be in use.

load ../e2e/common
load ../e2e/hazards
load patience

WITH=(--attach "${ATTACH:-auto}")

@test "a command: descendants, exact counts and times, and the back end" {
    private_libraries "$BLAS" "$LAPACK"
    unharmed "${WITH[@]}" --exact -g BLAS -t dgesv_,dgetrf_ -- sh -c \
        "$HAZARDS/ordinary solve=10 && $JOB dot=100 threads=10 processes=10 exec gemm=5"
    counted dgesv_ 10
    counted dgetrf_ 10
    counted ddot_ 160
    # The recursive factorisation of each 2 by 2 matrix makes one call.
    counted dgemm_ 15
    timed dgemm_ gemm.seconds
    check ".runs[0].backend | test(\"${BACKEND:-.}\")"
}

@test "-p: default groups, exact counts and times, no return probe outside the scope, and nothing left armed" {
    private_libraries "$BLAS" "$LAPACK"
    start_job "$JOB" load=liblapack.so.3 pause=start dot=100 threads=10 processes=10 gemm=5 pause=end
    attach "${WITH[@]}" --exact -p "$JOB_PID"

    # The outsider runs the same probed code, and would die of a uretprobe.
    start "$HAZARDS/xerbla" pause=outsider xerbla=throw xerbla=swap dot=7 >outsider.out
    reached outsider
    is_armed "$STARTED" lib/liblapack.so.3
    release outsider
    wait "$STARTED"
    grep -q '^caught 10,' outsider.out

    release start
    reached end
    kill -INT "$PROFILER"
    collect
    is_clean "$JOB_PID"
    is_clean "$JOB_PID" lib/liblapack.so.3
    release end
    finish_job
    counted ddot_ 160
    counted dgemm_ 5
    timed dgemm_ gemm.seconds
    check '[.routines[].name] | sort == ["ddot_", "dgemm_"]'
    jq -r '.costs |
        "# default groups on BLAS and LAPACK: \(.probes) probes, armed in \(.arm_s) s, removed in \(.leave_s) s"' \
        profile.json >&3
}

@test "dlopen counts from the first call, and C++ that throws is unharmed, as is seccomp" {
    private_libraries "$BLAS" "$LAPACK"
    unharmed "${WITH[@]}" --exact -t ddot_,dgesv_,solver::advance -- sh -ec "
        $HAZARDS/bare load=libblas.so.3 dot=10 load=$HAZARDS/xerbla.so xerbla=throw xerbla=cancel
        $HAZARDS/callbacks named=throw named=swap named=backtrace
        $JOB seccomp dot=10"
    counted ddot_ 20
    counted dgesv_ 40
    counted 'solver::advance()' 60
}

@test "PEAK_COST sheds a hot routine, which is then really detached" {
    private_libraries "$BLAS"
    start_job "$JOB" pause=start gemm=2 dot=200000 pause=end
    PEAK_COST=0.05 attach "${WITH[@]}" -t ddot_ -p "$JOB_PID"
    is_armed "$JOB_PID"
    release start
    reached end
    eventually is_clean "$JOB_PID"
    release end
    finish_job
    collect
    check 'row("ddot_") | .calls > 0 and .calls < 200000 and (.complete | not)'
}

# definitions PID: the tracefs probes that this profiler defined.
definitions() {
    unshare --mount sh -ec 'mount -t tracefs none /sys/kernel; cat /sys/kernel/uprobe_events' |
        grep -c "^p:peak_bpf_[0-9]*_$1/"
}

@test "kill -9 leaves nothing armed, and the next run removes any tracefs definition" {
    private_libraries "$BLAS"
    start_job "$JOB" busy=start
    attach "${WITH[@]}" --exact -g BLAS -p "$JOB_PID"
    is_armed "$JOB_PID"
    [ "${BACKEND:-}" != tracefs ] || definitions "$PROFILER"
    kill_profiler
    [ -s held ]
    eventually is_clean "$JOB_PID"
    finish_job

    local killed=$PROFILER
    start "$PEAK" "${WITH[@]}" -t ddot_ -- "$JOB" dot=1
    wait "$STARTED"
    [ "$(definitions "$killed")" = 0 ]
    [ "$(definitions "$STARTED")" = 0 ]
}
