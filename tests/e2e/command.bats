#!/usr/bin/env bats
# -- COMMAND: every call from the first, and a command that cannot tell the difference.
# shellcheck disable=SC2016

load common
load core

# launch ARGUMENT...: as `attach`, for a command that writes the file `ready`.
launch() {
    start "$PEAK" -o profile.peak "$@" >out 2>report
    PROFILER=$STARTED
    eventually test -e ready
}

@test "a command behind two shells counts from its first call" {
    reference_blas
    profile --exact -- sh -c 'sh -c "$0 ddot=1"; "$0" ddot=20 & "$0" ddot=300; wait' "$PUPPET"
    calls_are ddot_=321
    check '[.processes[].routines[].calls] | sort == [1, 20, 300]'
}

@test "a library that only the command's own script knows of counts from its first call" {
    mkdir hidden
    cp -L "$BLAS" hidden/
    printf 'LD_LIBRARY_PATH=%s/hidden exec %s ddot=17\n' "$PWD" "$PUPPET" >job
    profile --exact -- sh job
    calls_are ddot_=17
    check 'row("ddot_").library | endswith("/hidden/libblas.so.3")'
}

@test "the first call after dlopen counts, in each of ten new libraries" {
    reference_blas
    steps=()
    for copy in {0..9}; do
        cp "$WORK" "lib/libcopy$copy.so"
        steps+=(load="libcopy$copy.so" work=1)
    done
    profile --exact -t work_add -- "$PUPPET" "${steps[@]}"
    check '.routines | length == 10 and all(.calls == 1 and .complete)'
}

@test "the ranks behind mpirun count from their first call" {
    reference_blas
    export OMPI_MCA_oob_tcp_if_include=lo
    profile --exact -- mpirun --allow-run-as-root --oversubscribe -np 2 "$PUPPET" ddot=100 </dev/null
    calls_are ddot_=200
    check '[.processes[] | select(.routines != []) | [.rank, row("ddot_").calls]] | sort == [[0, 100], [1, 100]]'
}

@test "another process on the same library never appears" {
    reference_blas
    launch --exact -- "$PUPPET" ddot=4 write=ready await=go
    "$PUPPET" ddot=500 dgemm=500
    touch go
    wait "$PROFILER"
    to_json
    calls_are ddot_=4
}

@test "input, output and arguments are the command's, and the report is on standard error" {
    reference_blas
    head -c 100000 /dev/urandom >input
    profile --exact -- sh -c 'cat; echo complaint >&2; "$0" ddot=1' "$PUPPET" <input
    cmp input out
    grep -x complaint report
    grep -w ddot_ report
    profile -- printf '[%s]' 'a b' '' --help -p
    same '[a b][][--help][-p]' "$(cat out)"
}

@test "the command inherits no descriptor, limit, mask or signal setting of the profiler" {
    state='ls /proc/self/fd; cat /proc/self/limits; grep -E "^(Umask|SigBlk|SigIgn|Cpus_allowed)" /proc/self/status; nice; chrt -p $$ | cut -d: -f2'
    ulimit -S -n 512
    trap '' USR2
    bash -c "$state" >expected
    profile -- bash -c "$state"
    diff expected out
}

@test "the exit status is the command's, with a report all the same" {
    reference_blas
    exits 42 profile --exact -- sh -c '"$0" ddot=2; exit 42' "$PUPPET"
    calls_are ddot_=2
    exits 137 profile --exact -- sh -c '"$0" ddot=3; kill -KILL $$' "$PUPPET"
    calls_are ddot_=3
}

@test "signals to the profiler reach the command" {
    reference_blas
    for signal in HUP INT TERM USR1 USR2; do
        rm -f ready
        launch --exact -- "$PUPPET" ddot=6 write=ready await=never
        kill -"$signal" "$PROFILER"
        exits $((128 + $(kill -l "$signal"))) wait "$PROFILER"
        to_json
        calls_are ddot_=6
    done
}

@test "Ctrl-C on a terminal ends the command and gives the report so far" {
    reference_blas
    mkfifo keys
    exec {keyboard}<>keys
    start sh -c 'exec script -qec "$0" /dev/null <keys >screen' \
        "exec '$PEAK' --exact -- '$PUPPET' dgemm=6 write=ready await=never"
    eventually test -e ready
    printf '\003' >&"$keyboard"
    exits 130 wait "$STARTED"
    grep -E 'dgemm_' screen
}

@test "-d reports early, detaches, and waits for the command" {
    reference_blas
    launch --exact -d 1 -- sh -c '"$0" write=ready await=go code=ddot_ ddot=50; exit 7' "$PUPPET"
    eventually test -s profile.peak
    touch go
    exits 7 wait "$PROFILER"
    same "ddot_ intact" "$(cat out)"
    to_json
    check '.routines == [] and .wall_s >= 1'
}

@test "a command that is not found gives 127, and one that cannot run 126" {
    refused 127 'no-such-command.*not found' "$PEAK" -- no-such-command
    refused 127 './absent' "$PEAK" -- ./absent
    touch plain
    refused 126 'plain.*Permission denied' "$PEAK" -- ./plain
}

@test "without the hook, linked libraries are probed beforehand and the environment is untouched" {
    reference_blas
    profile --hook off --exact -- sh -c 'env; exec "$0" ddot=7' "$PUPPET"
    calls_are ddot_=7
    run -1 grep -E '^(LD_AUDIT|PEAK_BPF_GATE)=' out
}
