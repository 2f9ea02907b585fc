#!/usr/bin/env bats
# A node so busy that the profiler reads its news in batches. Freezing the profiler puts all that a
# job does into one batch.

load common
load hazards
load node

BARE=$HAZARDS/bare
PATH=$PATH:/usr/sbin

setup() {
    [ "$(id -u)" = 0 ] || skip "needs root"
    cd "$BATS_TEST_TMPDIR" || return
    make_cgroup
    private_libraries "$BLAS" "$LAPACK"
}

# hold NAME COMMAND...: keeps the files of a job in use.
hold() {
    start_in_cgroup idle "${@:2}" "pause=$1"
    disown
    reached "$1"
}

# watch_node OPTION...: beside processes that have made the libraries, $JOB and $BARE known, and
# one that keeps forking.
watch_node() {
    hold known "$JOB" load=liblapack.so.3
    hold bare "$BARE" load=libstdc++.so.6
    attach -a --cgroup "$CGROUP" -t ddot_,dgemm_,dgesv_ "$@"
    # shellcheck disable=SC2016
    start_in_cgroup crowd bash -c 'mkfifo never; while :; do
        (:); [ -e crowded ] && pause=0.05 || pause=0.0005; read -rt $pause <>never; done'
    disown
    eventually is_batching
    : >crowded
}

is_batching() {
    local id
    for id in $(bpf_objects "$PROFILER" | sed -n 's/^map //p'); do
        [[ $(bpftool map show id "$id") != *.bss* ]] || bpftool map dump id "$id" | grep -q '"batching": 1' || return
    done
}

# unattended COMMAND...: runs it as job 1, as it runs on its own, while the profiler gets no turn.
unattended() {
    on_its_own "$@"
    while_frozen "$PROFILER" in_cgroup "$(slurm_job 1)" "$@" >out
    ended_as_expected 0
}

# job_has ID ROUTINE CALLS TIMED_CALLS
job_has() {
    check "[.processes[] | select(.job == \"$1\") | .routines[] | select(.name == \"$2\")] |
        (map(.calls) | add) == $3 and (map(.timed_calls) | add) == $4"
}

# fstat does not tell the files that the kernel maps on these.
needs_inspection() {
    needs_sessions
    ! stat -fLc %T . "$JOB" "$LIBDIR/libc.so.6" | grep -qE 'overlay|btrfs' ||
        skip "the kernel side knows no file on this file system"
}

@test "a program made of known files is timed from its first call" {
    needs_inspection
    watch_node --exact
    unattended "$JOB" dot=3 load=liblapack.so.3 gemm=2
    stop_watching
    job_has 1 ddot_ 3 3
    job_has 1 dgemm_ 2 2
}

@test "one with a known hazard gets no uretprobe" {
    needs_inspection
    hold hazard "$BARE" load="$HAZARDS/xerbla.so"
    watch_node --exact
    unattended "$BARE" load=libblas.so.3 dot=3 load="$HAZARDS/xerbla.so" xerbla=throw xerbla=swap
    grep -q '^caught 10,' out
    stop_watching
    check 'row("dgesv_").calls == 40'
}

@test "nor does one with an unknown file" {
    needs_inspection
    watch_node --exact
    unattended "$BARE" load=libblas.so.3 dot=3 load="$HAZARDS/xerbla.so" xerbla=throw xerbla=swap
    grep -q '^caught 10,' out
    stop_watching
    job_has 1 ddot_ 3 3
    job_has 1 dgesv_ 40 0
}

# A library with the size and the code of xerbla.so, but none of its signs of unwinding.
make_harmless_twin() {
    sed 's/xerbla_/xerblo_/g; s/swapcontext/getpriority/g' "$HAZARDS/xerbla.so" >"$1"
    touch -d yesterday "$1"
}

write_over_and_throw() {
    cat "$HAZARDS/xerbla.so" >plugin.so
    in_cgroup "$(slurm_job 1)" "$BARE" load=./plugin.so xerbla=throw >out
}

@test "nor one with a known file that has been written over" {
    needs_inspection
    make_harmless_twin plugin.so
    hold plugin "$BARE" load=./plugin.so
    watch_node --exact
    while_frozen "$PROFILER" write_over_and_throw
    grep -q '^caught 10,' out
    stop_watching
    job_has 1 dgesv_ 20 0
}

@test "nor one that replaces a library by a hazard of the same size" {
    needs_inspection
    make_harmless_twin twin.so
    hold twin "$BARE" load=./twin.so
    watch_node --exact
    unattended "$BARE" load=liblapack.so.3 load=libstdc++.so.6 load=./twin.so dot=3 \
        unload load="$HAZARDS/xerbla.so" dot=4
    stop_watching
    job_has 1 ddot_ 7 3
}

@test "nor one that may yet turn out to be excluded" {
    needs_inspection
    watch_node --exact --exclude-job 2
    unattended "$JOB" dot=3
    stop_watching
    job_has 1 ddot_ 3 0
}

@test "a short process keeps the job and rank of its own environment, however long that is" {
    local filler
    printf -v filler '%20000s' ''
    watch_node --exact
    while_frozen "$PROFILER" in_cgroup other env FILLER="$filler" SLURM_JOB_ID=77 PMI_RANK=3 "$JOB" dot=3
    stop_watching
    check '[.processes[] | select(.routines != []) | [.job, .rank]] == [["77", 3]]'
}

@test "so does the worker of one that makes no call itself" {
    watch_node --exact
    while_frozen "$PROFILER" in_cgroup other env SLURM_JOB_ID=77 "$JOB" fork dot=3
    stop_watching
    check '[.processes[] | select(.routines != []) | .job] == ["77"]'
}

start_ranks() {
    local filler
    printf -v filler '%30000s' ''
    in_cgroup "$(slurm_job 1)" env FILLER="$filler" sh -c "for _ in \$(seq 64); do $JOB dot=1; done"
}

@test "many long environments at once crowd out no other news" {
    watch_node --exact
    while_frozen "$PROFILER" start_ranks
    stop_watching
    counted ddot_ 64
}

@test "the samples of a process count, though others ended before its start was read" {
    watch_node --returns none
    while_frozen "$PROFILER" in_cgroup "$(slurm_job 1)" sh -c "$JOB dot=1; $JOB gemm=100"
    stop_watching
    check 'row("dgemm_").total_s > 0'
}

@test "a container's libraries are read through the parent of a process that has ended" {
    mkdir inside
    mkfifo turn
    start_in_cgroup "$(slurm_job 1)" unshare --mount sh -ec "
        mount -t tmpfs none inside && cp lib/libblas.so.3 inside/ && export LD_LIBRARY_PATH=$PWD/inside
        : >ready; read -r _ <turn; $JOB dot=3; : >ran; read -r _ <turn"
    disown
    eventually test -e ready
    watch_node --exact
    give_turn() {
        echo >turn
        eventually test -e ran
    }
    while_frozen "$PROFILER" give_turn
    stop_watching
    check '[.processes[].gaps[] | select(.library | endswith("inside/libblas.so.3")) | .reason] == ["late"]'
}

@test "in batches, short processes are counted, a new library is found and a hot routine is shed" {
    watch_node
    for _ in $(seq 10); do
        in_cgroup "$(slurm_job 1)" "$JOB" gemm=1
    done

    mkdir own
    cp lib/libblas.so.3 own/
    start_in_cgroup "$(slurm_job 2)" env LD_LIBRARY_PATH="$PWD/own" "$JOB" pause=start dot=2000000 pause=end
    reached start
    eventually is_armed "$STARTED" own/libblas.so.3
    release start
    reached end
    release end
    wait "$STARTED"
    stop_watching
    check '[.processes[] | select(.job == "1") | .routines[] | [.calls, .complete]] == [range(10) | [1, true]]'
    check '.processes[] | select(.job == "2") | .routines[0] | .calls > 0 and .calls < 1000000'
    # As there would be if the request had waited for the batch.
    check 'all(.processes[].gaps[]; .reason != "suspended")'
}
