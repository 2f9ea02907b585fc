#!/usr/bin/env bats
# Which calls -p sees.
# shellcheck disable=SC2016,SC2030,SC2031

load common
load core

# is_probed PID FILE SYMBOL: the symbol's first bytes in the process differ from those in the file.
is_probed() {
    local base offset
    base=$(awk -v file="$2" '$6 == file {sub(/-.*/, "", $1); print $1; exit}' "/proc/$1/maps")
    offset=$(nm -D "$2" | awk -v name="$3" '$3 == name {print $1}')
    exits 1 cmp -s -n 16 "/proc/$1/mem" "$2" $((0x$base + 0x$offset)) $((0x$offset)) 2>/dev/null
}

@test "calls before the attach are left out, and those after it are exact" {
    reference_blas
    start "$PUPPET" ddot=50 write=ready await=go ddot=1000 dgemm=3
    JOB=$STARTED
    eventually test -e ready
    attach --exact -p "$JOB"
    release
    calls_are ddot_=1000 dgemm_=3
    check "[.processes[] | [.pid, .comm, .host]] == [[$JOB, \"puppet\", \"$(uname -n)\"]]"
    grep -w dgemm_ report
}

@test "existing and later threads each get their own row" {
    reference_blas
    start "$PUPPET" thread write=ready await=go ddot=10 end await=go thread ddot=200 end ddot=3000 join
    JOB=$STARTED
    eventually test -e ready
    attach --exact -p "$JOB"
    release
    calls_are ddot_=3210
    check '[.processes[0].threads[] | row("ddot_").calls] | sort == [10, 200, 3000]'
    check ".processes[0].threads[] | select(.tid == $JOB) | row(\"ddot_\").calls == 3000"
}

@test "existing descendants, later ones and what they exec are followed" {
    reference_blas
    start "$PUPPET" fork fork write=ready await=go ddot=1 end join end \
        await=go fork ddot=20 end fork exec "$PUPPET" ddot=300 end ddot=4000 join
    JOB=$STARTED
    eventually test -e ready
    attach --exact -p "$JOB"
    release
    calls_are ddot_=4321
    check '[.processes[].routines[].calls] | sort == [1, 20, 300, 4000]'
    check ".processes[] | select(.pid == $(cat ready)) | row(\"ddot_\").calls == 1"
}

@test "several pids are profiled until the last has exited" {
    reference_blas
    start "$PUPPET" write=first await=early ddot=5
    first=$STARTED
    puppet ddot=70
    eventually test -e first
    attach --exact -p "$first,$JOB"
    touch early
    wait "$first"
    release
    check '[.processes[].routines[].calls] | sort == [5, 70]'
}

@test "a library that is loaded later is probed, and marked as possibly incomplete" {
    reference_blas
    puppet load="$WORK" write=loaded await=probed work=40 ddot=2
    attach --exact -t work_add,ddot_ -p "$JOB"
    touch go
    eventually test -e loaded
    eventually is_probed "$JOB" "$WORK" work_add
    touch probed
    release
    check 'row("work_add") | .calls == 40 and (.complete | not)'
    check 'row("ddot_") | .calls == 2 and .complete'
}

@test "a process in a container is profiled, with a library that only it can see" {
    mkdir inside
    start unshare --pid --mount-proc --kill-child sh -c \
        'mount -t tmpfs none inside && cp -L "$0" inside && LD_LIBRARY_PATH=$PWD/inside exec "$@"' \
        "$BLAS" "$PUPPET" write=ready await=go ddot=30 fork ddot=400 end join
    JOB=$STARTED
    eventually test -e ready
    same 1 "$(cat ready)"
    [ ! -e inside/libblas.so.3 ]
    inner=$(pgrep -P "$JOB")
    attach --exact -p "$inner"
    release
    calls_are ddot_=430
    check 'row("ddot_").library | endswith("/inside/libblas.so.3")'
    check ".processes[] | select(.pid == $inner) | row(\"ddot_\").calls == 30"
}

@test "a call in progress at the end is shown with its time so far" {
    reference_blas
    start "$PUPPET" load="$WORK" write=ready await=go hold=done
    JOB=$STARTED
    eventually test -e ready
    attach --exact -t work_hold -p "$JOB"
    before=$EPOCHREALTIME
    touch go
    eventually test -e holding
    sleep 0.3
    kill -INT "$PROFILER"
    collect
    check "row(\"work_hold\") | .calls == 1 and .total_s >= 0.3 and .total_s <= $EPOCHREALTIME - $before"
    check 'row("work_hold").in_progress == 1'
    touch "done"
    wait "$JOB"
}

@test "another process on the same library never appears, nor does the parent" {
    reference_blas
    start "$PUPPET" fork write=ready await=go await=ran ddot=9 end \
        await=go ddot=500 dscal=500 exec "$PUPPET" dgemm=500 write=ran join
    JOB=$STARTED
    eventually test -e ready
    attach --exact -p "$(cat ready)"
    "$PUPPET" ddot=500 dgemm=500
    release
    calls_are ddot_=9
    check "[.processes[].pid] == [$(cat ready)]"
}

@test "Ctrl-C gives the report so far, and leaves the job running without probes" {
    reference_blas
    puppet ddot=25 code=ddot_ write=called await=left code=ddot_ ddot=5
    attach --exact -p "$JOB"
    touch go
    eventually test -e called
    kill -INT "$PROFILER"
    collect
    calls_are ddot_=25
    grep -w ddot_ report
    touch left
    wait "$JOB"
    same $'ddot_ probed\nddot_ intact' "$(cat out)"
}

@test "-d stops by itself, and the job goes on" {
    reference_blas
    puppet code=ddot_
    attach --exact -d 0.3 -p "$JOB"
    collect
    check '.wall_s >= 0.3'
    touch go
    wait "$JOB"
    same "ddot_ intact" "$(cat out)"
}
