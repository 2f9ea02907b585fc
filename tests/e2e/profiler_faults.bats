#!/usr/bin/env bats
# The profiler is killed, stopped, doubled, or short of room.
# shellcheck disable=SC2030,SC2031,SC2103 # each test sets its own PROFILER and directory

load common
load hazards

holds_bpf_objects() {
    [ -n "$(bpf_objects "$PROFILER")" ]
}

@test "kill -9 while loading, arming, recording or leaving restores the job's code" {
    private_libraries "$BLAS" "$LAPACK"
    start_job "$HAZARDS/ordinary" busy=start solve=10
    for moment in loading arming recording leaving; do
        echo "killing it while it is $moment"
        start "$PEAK" --exact -p "$JOB_PID" >report 2>"$moment"
        PROFILER=$STARTED
        case $moment in
        loading) eventually holds_bpf_objects ;;
        arming) eventually is_armed "$JOB_PID" ;;
        *) eventually grep -q '^peak-bpf: profiling' "$moment" ;;
        esac
        bpf_objects "$PROFILER" >all-held
        [ -s all-held ]
        [ "$moment" != leaving ] || kill -INT "$PROFILER"
        kill -KILL "$PROFILER" || [ "$moment" = leaving ]
        wait "$PROFILER" || true
        eventually are_gone all-held
        eventually is_clean "$JOB_PID"
        eventually is_clean "$JOB_PID" lib/liblapack.so.3
    done
    finish_job
}

@test "a command outlives kill -9 of the profiler, and goes on loading libraries and programs" {
    private_libraries "$BLAS" "$LAPACK"
    local command=("$JOB" dot=10 pause=start load=liblapack.so.3 fork exec dot=10)
    on_its_own "${command[@]}"
    # shellcheck disable=SC2016
    start "$PEAK" --exact -- bash -c '"$@"; echo $? >status' - "${command[@]}" >out
    PROFILER=$STARTED
    reached start
    is_armed "$(<start.reached)"
    kill_profiler
    eventually is_clean "$(<start.reached)"
    release start
    eventually test -s status
    ended_as_expected "$(<status)"
}

@test "Ctrl-Z detaches before it stops, and the calls made meanwhile are marked as missed" {
    private_libraries "$BLAS"
    start_job "$JOB" pause=start dot=10 pause=first dot=100 pause=second dot=1000
    # The kernel ignores SIGTSTP in a process group that no shell controls.
    set -m
    attach --exact -p "$JOB_PID"
    set +m
    release start
    reached first
    kill -TSTP "$PROFILER"
    eventually is_stopped "$PROFILER"
    is_clean "$JOB_PID"
    release first
    reached second
    is_stopped "$PROFILER"
    kill -CONT "$PROFILER"
    eventually is_armed "$JOB_PID"
    # Its first breakpoint is in place before its last, and before it records again.
    eventually is_idle "$PROFILER"
    release second
    finish_job
    collect
    check 'row("ddot_") | .calls == 1010 and (.complete | not)'
    says 'stopped|suspended'
}

is_idle() {
    grep -q poll "/proc/$1/wchan"
}

@test "SIGSTOP of the profiler does not hold a command that loads libraries" {
    private_libraries "$BLAS" "$LAPACK"
    local command=("$JOB" dot=10 pause=start load=liblapack.so.3 exec exec exec dot=10 pause=end)
    on_its_own "${command[@]}"
    start "$PEAK" --exact -o profile.peak -- "${command[@]}" >out 2>report
    PROFILER=$STARTED
    reached start
    kill -STOP "$PROFILER"
    release start
    reached end
    kill -CONT "$PROFILER"
    release end
    wait "$PROFILER"
    ended_as_expected 0
    to_json
    counted_or_marked ddot_ 20
}

@test "a frozen profiler does not hold such a command either" {
    local group
    group=$(findmnt -nt cgroup2 -o TARGET | head -1)
    [ -n "$group" ] && group=$(mktemp -d "$group/peak-test-XXXXXX") || skip "no cgroup v2 to freeze"
    private_libraries "$BLAS" "$LAPACK"
    local command=("$JOB" dot=10 pause=start load=liblapack.so.3 exec exec exec dot=10 pause=end)
    local code=0
    on_its_own "${command[@]}"
    start "$PEAK" --exact -o profile.peak -- "${command[@]}" >out 2>report
    PROFILER=$STARTED
    reached start && echo "$PROFILER" >"$group/cgroup.procs" && echo 1 >"$group/cgroup.freeze" &&
        eventually grep -qx 'frozen 1' "$group/cgroup.events" && release start && reached end || code=$?
    echo 0 >"$group/cgroup.freeze"
    release start
    release end
    wait "$PROFILER" || code=$?
    rmdir "$group"
    ended_as_expected "$code"
    to_json
    counted_or_marked ddot_ 20
}

@test "two profilers on one process both count and time right" {
    private_libraries "$BLAS"
    start_job "$JOB" pause=start dot=1000 gemm=20
    mkdir second
    cd second
    attach --exact -p "$JOB_PID"
    local second=$PROFILER
    cd ..
    watch_job --exact
    counted ddot_ 1000
    timed dgemm_ gemm.seconds
    cd second
    PROFILER=$second collect
    counted ddot_ 1000
    timed dgemm_ ../gemm.seconds
}

@test "a profiler that is another's command" {
    private_libraries "$BLAS"
    on_its_own "$JOB" dot=1000
    profile --exact -- "$PEAK" --exact -o inner.peak -- "$JOB" dot=1000
    ended_as_expected 0
    counted ddot_ 1000
    mv inner.peak profile.peak
    to_json
    counted ddot_ 1000
}

@test "on a full disk the old profile stays whole and the report is still printed" {
    private_libraries "$BLAS"
    private_mounts
    mkdir disk
    "${INSIDE[@]}" mount -t tmpfs -o size=64k none disk
    run_profiler_under "${INSIDE[@]}"
    "$PEAK" --exact -o disk/saved.peak -- "$JOB" dot=7
    "${INSIDE[@]}" cp disk/saved.peak old.peak

    start_job "$JOB" pause=start dot=100
    attach --exact -o disk/saved.peak -p "$JOB_PID"
    run -1 "${INSIDE[@]}" dd if=/dev/zero of=disk/filler bs=4k
    finish_job
    local code=0
    wait "$PROFILER" || code=$?
    cat messages report
    [ "$code" = 1 ]
    grep -q 'saved.peak.*No space left' messages
    grep -Eq 'ddot_.* 100 | 100 .*ddot_' report
    "${INSIDE[@]}" cmp disk/saved.peak old.peak
    [ "$("${INSIDE[@]}" ls -A disk | xargs)" = 'filler saved.peak' ]
}

@test "the profile is saved when the report's pipe is closed" {
    private_libraries "$BLAS"
    start_job "$JOB" pause=start dot=100
    mkfifo report
    start bash -c ': <report'
    local reader=$STARTED
    attach --exact -p "$JOB_PID"
    wait "$reader"
    finish_job
    wait "$PROFILER" || true
    to_json
    counted ddot_ 100
}

@test "a command keeps its status when the report's pipe is closed" {
    private_libraries "$BLAS"
    JOB_STATUS=3 on_its_own "$JOB" pause=start dot=100 exit=3
    mkfifo pipe
    start bash -c ': <pipe'
    local reader=$STARTED code=0
    start "$PEAK" --exact -o profile.peak -- "$JOB" pause=start dot=100 exit=3 >out 2>pipe
    wait "$reader"
    release start
    wait "$STARTED" || code=$?
    JOB_STATUS=3 ended_as_expected "$code"
    to_json
    counted ddot_ 100
}

@test "full maps lose no call silently" {
    private_libraries "$BLAS"
    unharmed --exact --table-size 64 -- "$JOB" crowd=300
    check 'row("ddot_") | .calls < 900 and (.complete | not)'
    check 'row("ddot_").calls + .lost_calls == 900'
    says 'table-size'
}
