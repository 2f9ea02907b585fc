#!/usr/bin/env bats
# Programs that unwind, switch or inspect stacks through a probed routine.

load common
load hazards

WAYS=(throw longjmp exit cancel swap backtrace)

# survives_every_way PROGRAM STEP ROUTINE OPTION...: each way makes 20 calls of the routine.
survives_every_way() {
    private_libraries "$BLAS" "$LAPACK"
    unharmed --exact "${@:4}" -- "$HAZARDS/$1" "${WAYS[@]/#/$2=}" gemm=10
    counted "$3" $((20 * ${#WAYS[@]}))
    counted dgemm_ 10
    timed dgemm_ gemm.seconds
}

@test "a uretprobe does kill the program that these tests protect" {
    needs_sessions
    private_libraries "$BLAS" "$LAPACK"
    ulimit -c 0
    run -134 profile --exact --returns uretprobe -t dgesv_ -- "$HAZARDS/xerbla" xerbla=throw
}

@test "exceptions, longjmp, thread exit, cancellation, swapcontext and backtrace under a named function" {
    survives_every_way callbacks named 'solver::advance()' -t solver::advance -g BLAS
}

@test "the same under a LAPACK routine that calls back" {
    survives_every_way callbacks select dgees_
}

@test "the same under an override of xerbla_, which the report names" {
    survives_every_way xerbla xerbla dgesv_
    says xerbla_
}

@test "the same with -p" {
    private_libraries "$BLAS" "$LAPACK"
    start_job "$HAZARDS/xerbla" pause=start "${WAYS[@]/#/xerbla=}"
    watch_job --exact
    counted dgesv_ 120
}

@test "calls that are left by an exception add no time, and the total is not shown as exact" {
    private_libraries "$BLAS" "$LAPACK"
    unharmed --exact -t dgesv_ -- "$HAZARDS/xerbla" xerbla=throw gemm=50
    counted dgesv_ 20
    check "row(\"dgesv_\").total_s < $(jq .wall gemm.seconds) / 2"
    check 'row("dgesv_") | .missed_calls == 10 and .total_quality != "exact"'
}

@test "a throwing xerbla_ that a command loads later" {
    private_libraries "$BLAS" "$LAPACK"
    unharmed --exact -- "$HAZARDS/bare" load=libblas.so.3 dot=10 \
        load="$HAZARDS/xerbla.so" xerbla=throw dot=10
    counted dgesv_ 20
    counted ddot_ 20
    says xerbla_
}

@test "a throwing xerbla_ in the forked child of a process that has uretprobes" {
    private_libraries "$BLAS" "$LAPACK"
    unharmed --exact -- "$HAZARDS/bare" load=libblas.so.3 dot=10 fork \
        load="$HAZARDS/xerbla.so" xerbla=throw dot=10
    counted dgesv_ 20
    counted ddot_ 20
}

@test "a throwing xerbla_ that is loaded after -p, over a LAPACK that is already probed" {
    private_libraries "$BLAS" "$LAPACK"
    start "$HAZARDS/ordinary" pause=neighbour
    local neighbour=$STARTED
    reached neighbour
    start_job "$HAZARDS/bare" load=libblas.so.3 pause=start dot=10 \
        load="$HAZARDS/xerbla.so" xerbla=throw dot=10
    attach --exact -p "$JOB_PID,$neighbour"
    finish_job
    release neighbour
    collect
    counted_or_marked dgesv_ 20
    counted ddot_ 20
}

two_ranks() {
    private_libraries "$BLAS" "$LAPACK" "$LIBDIR/libscalapack-openmpi.so.2.2"
    MPIRUN=(mpirun.openmpi --allow-run-as-root --oversubscribe --bind-to none -np 2
        --mca pml ob1 --mca btl 'self,vader')
}

@test "an MPI error handler that throws through PBLAS" {
    two_ranks
    unharmed --exact -g PBLAS -- "${MPIRUN[@]}" "$HAZARDS/mpi_handler" init truncate=5 copy=5 finalize
    grep -qx 'caught 5' out
    counted pdcopy_ 20
    says 'error handler'
}

@test "such a handler that a command loads later" {
    two_ranks
    unharmed --exact -g PBLAS -- "${MPIRUN[@]}" "$HAZARDS/grid" init copy=5 \
        load="$HAZARDS/mpi_handler.so" truncate=5 finalize
    grep -qx 'caught 5' out
    counted pdcopy_ 20
}

@test "such a handler that is loaded after -p" {
    two_ranks
    start_job "${MPIRUN[@]}" "$HAZARDS/grid" init pause=start copy=5 \
        load="$HAZARDS/mpi_handler.so" truncate=5 finalize
    reached start 2
    watch_job --exact -g PBLAS
    grep -qx 'caught 5' out
    counted pdcopy_ 20
}

@test "siglongjmp out of a BLAS routine leaves later calls timed right" {
    private_libraries "$BLAS"
    unharmed --exact -- "$JOB" interrupt=200 gemm=10 dot=10
    counted ddot_ 210
    timed dgemm_ gemm.seconds
    check 'row("ddot_").missed_calls == 200'
}

@test "an ordinary C++ program gets times" {
    private_libraries "$BLAS" "$LAPACK"
    unharmed --exact -- "$HAZARDS/ordinary" solve=50 gemm=10
    counted dgesv_ 50
    check 'row("dgesv_") | .min_s != null and .max_s > 0 and .missed_calls == 0'
    run -1 says xerbla_
}

@test "Go: BLAS through cgo, and a named function whose stack grows" {
    private_libraries "$BLAS"
    unharmed --exact -g BLAS -t main.descend -- "$HAZARDS/goroutines"
    counted ddot_ 200
    counted_or_marked main.descend 200
    says '\bGo\b'
}

@test "a program goes on throwing after kill -9 of the profiler" {
    private_libraries "$BLAS" "$LAPACK"
    start_job "$HAZARDS/xerbla" pause=start xerbla=throw pause=killed xerbla=throw
    attach --exact -p "$JOB_PID"
    release start
    reached killed
    kill_profiler
    release killed
    finish_job
}

@test "a process under a seccomp filter that forbids the trampoline's system call" {
    private_libraries "$BLAS"
    unharmed --exact -- "$JOB" seccomp dot=100 gemm=10
    counted ddot_ 100
    timed dgemm_ gemm.seconds
}

@test "asynchronous cancellation inside a BLAS routine runs the destructors" {
    private_libraries "$BLAS"
    unharmed --exact -- "$HAZARDS/async_cancel" cancel=10
    grep -qx 'destroyed 10' out
    counted ddot_ 10
}
