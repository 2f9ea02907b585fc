#!/usr/bin/env bats
# Each rule that needs no trace fires on a program with its fault, and is silent on the twin.
# shellcheck disable=SC2016

load common
load advice
load mpi-capture

PROOFS=$PROGRAMS/advice

use_openblas() {
    private_libraries "$LIBDIR"/openblas-pthread/lib{openblas.so.0,blas.so.3,lapack.so.3}
}

# try OPTION... -- COMMAND...
try() {
    profile "$@"
    advise
}

# points_at_fault RULE: its first site is the line that the program marks.
points_at_fault() {
    local line
    line=$(grep -n '/\* the fault \*/' "$ROOT/tests/programs/advice/$1.c" | cut -d: -f1)
    finds "$1" ".sites[0] | (.file | endswith(\"/$1.c\")) and .line == $line and .function == \"main\""
}

# saves RULE SHARE: the estimate is that share of the fault's time, within 10%. A busy machine
# stretches the fault, so its time is anywhere from the program's processor time to its wall time.
saves() {
    finds "$1" ".lost_quality == \"estimate\"
        and .lost_s >= 0.9 * $2 * \$own[0].cpu_s and .lost_s <= 1.1 * $2 * \$own[0].wall_s"
}

@test "reference-blas" {
    private_libraries "$BLAS"
    try --exact -- "$PROOFS/reference-blas"
    saves reference-blas 0.85
    points_at_fault reference-blas
    finds reference-blas '.advice | contains("OpenBLAS")'
    grep -q '^1\. Reference BLAS' report

    use_openblas
    try --exact -- "$PROOFS/reference-blas"
    silent reference-blas
}

@test "tiny-calls, also once the routine is shed" {
    use_openblas
    try -- "$PROOFS/tiny-calls" fault 600
    check 'row("dgemm_").complete == false'
    finds tiny-calls '.lost_quality == "estimate" and (.evidence | test("at least .* m=3 n=3 k=3 .* took ~"))'
    points_at_fault tiny-calls

    try -- "$PROOFS/tiny-calls" twin 600
    silent tiny-calls
}

@test "level-2-loop" {
    use_openblas
    try --exact -t dgemv_,dgemm_ -- "$PROOFS/level-2-loop" fault
    saves level-2-loop 0.7
    points_at_fault level-2-loop
    finds level-2-loop '(.evidence | contains("made 200 calls")) and (.advice | contains("call dgemm"))'

    try --exact -t dgemv_,dgemm_ -- "$PROOFS/level-2-loop" twin
    silent level-2-loop
}

@test "explicit-inverse" {
    use_openblas
    try --exact -t 'dgetr?_,dgemm_' -- "$PROOFS/explicit-inverse" fault
    saves explicit-inverse 0.9
    points_at_fault explicit-inverse
    finds explicit-inverse '.advice | contains("dgetrs")'

    try --exact -t 'dgetr?_,dgemm_' -- "$PROOFS/explicit-inverse" twin
    silent explicit-inverse
}

@test "fftw-replanning" {
    private_libraries "$LIBDIR/libfftw3.so.3"
    try --exact -- "$PROOFS/fftw-replanning" fault
    finds fftw-replanning '.lost_s <= 1.1 * $own[0].wall_s and (.evidence | test("n=960 .* in 2,000 calls"))'
    points_at_fault fftw-replanning

    try --exact -- "$PROOFS/fftw-replanning" twin
    silent fftw-replanning
}

@test "fft-awkward-size" {
    private_libraries "$LIBDIR/libfftw3.so.3"
    try --exact -- "$PROOFS/fft-awkward-size" fault
    saves fft-awkward-size '(2 / 3)'
    points_at_fault fft-awkward-size
    finds fft-awkward-size '.advice | contains("from 100003 to 100352")'

    try --exact -- "$PROOFS/fft-awkward-size" twin
    silent fft-awkward-size
}

@test "two-blas-libraries" {
    private_libraries "$LIBDIR/openblas-pthread/libopenblas.so.0" "$BLAS"
    try --exact -t dgemm_ -- "$PROOFS/two-blas-libraries" fault "$PWD"/lib/lib{openblas.so.0,blas.so.3}
    finds two-blas-libraries '.evidence | contains("OpenBLAS (") and contains("reference (")'
    points_at_fault two-blas-libraries
    # The slower one's time is charged to it once.
    jq -e --slurpfile own out '[.findings[].lost_s] | add <= $own[0].wall_s' advice.json

    try --exact -t dgemm_ -- "$PROOFS/two-blas-libraries" twin "$PWD"/lib/lib{openblas.so.0,blas.so.3}
    silent two-blas-libraries
}

@test "oversubscription" {
    [ -r /proc/self/schedstat ] || skip "this kernel does not count waits for a processor"
    private_libraries "$BLAS"
    try --exact -- "$PROOFS/oversubscription" fault
    # Each thread waits for the three others, less at the start and the end, and for any other load.
    finds oversubscription '.lost_s >= 0.75 * 3 * $own[0].cpu_s and .lost_s <= 1.1 * ($own[0] | .wall_s - .cpu_s)'
    finds oversubscription '.evidence | contains("had 1 processor (")'

    try --exact -- "$PROOFS/oversubscription" twin
    silent oversubscription
}

@test "oversubscription, in a process that goes on" {
    [ -r /proc/self/schedstat ] || skip "this kernel does not count waits for a processor"
    private_libraries "$BLAS"
    start "$PROOFS/oversubscription" fault 100 >out
    eventually grep -q '^Threads:.5' "/proc/$STARTED/status"
    attach --exact -p "$STARTED" -d 1
    collect
    advise
    finds oversubscription '.evidence | contains("had 1 processor (")'
}

@test "load-imbalance" {
    use_mpi openmpi
    try --exact -g MPI -- "${MPIRUN[@]}" 2 "$PROOFS/load-imbalance" fault
    finds load-imbalance '($own | map(.wall_s) | max - min) as $injected | (.lost_s / $injected - 1 | fabs) <= 0.1'
    finds load-imbalance '.ranks == [1] and (.evidence | startswith("Rank 0 "))'
    points_at_fault load-imbalance

    try --exact -g MPI -- "${MPIRUN[@]}" 2 "$PROOFS/load-imbalance" twin
    silent load-imbalance
}

@test "load-imbalance gives way to the wait that a trace measures" {
    use_mpi openmpi
    try --exact --trace -g MPI -- "${MPIRUN[@]}" 2 "$PROOFS/load-imbalance" fault
    jq -e '.findings[0] | .rule == "wait-at-barrier" and .lost_quality == "exact"' advice.json
    silent load-imbalance
}

@test "small-messages, also once the routines are shed" {
    use_mpi openmpi
    profile -g MPI -- "${MPIRUN[@]}" 2 "$PROOFS/small-messages" fault 300000
    check 'row("MPI_Send").complete == false'
    # On a busy machine the ranks mostly wait for a turn, beside which the latency is trivial.
    advise --all
    finds small-messages '.lost_quality == "estimate" and (.evidence | test("at least .* MPI_Send with 8 "))'
    points_at_fault small-messages

    profile -g MPI -- "${MPIRUN[@]}" 2 "$PROOFS/small-messages" twin 300000
    advise --all
    silent small-messages
}
