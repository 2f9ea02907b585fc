#!/usr/bin/env bats
# The job crashes, changes its image, multiplies, or lives in another pid namespace.
# shellcheck disable=SC2317 # each scenario is called by name

load common
load hazards

@test "a command that crashes inside a routine keeps its counts" {
    private_libraries "$BLAS"
    JOB_STATUS=139 unharmed --exact -- "$JOB" dot=100 crash
    counted ddot_ 101
}

@test "so does a process that is killed under -p" {
    private_libraries "$BLAS"
    start_job "$JOB" pause=start dot=100 pause=end
    attach --exact -p "$JOB_PID"
    release start
    reached end
    kill -KILL "$JOB_PID"
    collect
    counted ddot_ 100
}

@test "counts go on across exec, from the main thread and from another" {
    private_libraries "$BLAS"
    unharmed --exact -- "$JOB" dot=1 exec dot=10 leave dot=100 exec dot=1000
    counted ddot_ 1111
}

@test "the same with -p" {
    private_libraries "$BLAS"
    start_job "$JOB" pause=start dot=1 exec dot=10 leave dot=100 exec dot=1000
    watch_job --exact
    counted ddot_ 1111
}

@test "a process whose main thread has exited" {
    private_libraries "$BLAS"
    start_job "$JOB" leave pause=start dot=100 threads=5
    eventually has_state "$JOB_PID" Z
    watch_job --exact
    counted ddot_ 115
}

@test "10,000 short-lived threads keep exact totals in maps of 4,096 rows" {
    private_libraries "$BLAS"
    unharmed --exact --table-size 4096 -- "$JOB" threads=10000
    counted ddot_ 30000
    check '[.processes[].threads[]] | length < 10000'
}

@test "so do 10,000 short processes" {
    private_libraries "$BLAS"
    unharmed --exact --table-size 4096 -t ddot_ -- "$JOB" processes=10000
    counted ddot_ 30000
    check '.processes | length < 10000'
}

# in_pid_namespace FUNCTION: runs it as the first process of a new pid namespace.
in_pid_namespace() {
    local script
    script=$(declare -p PEAK JOB && declare -f start eventually attach collect to_json has_lines \
        reached release with_pid "$1")
    unshare --pid --fork --kill-child --mount-proc bash -ec "$script; $1"
}

# with_pid PID COMMAND...: runs it with that pid.
with_pid() {
    echo $(($1 - 1)) >/proc/sys/kernel/ns_last_pid
    "${@:2}"
}

@test "the profiler inside a pid namespace reports that namespace's pids" {
    private_libraries "$BLAS"
    scenario() {
        with_pid 500 start "$JOB" pause=start dot=100 fork dot=10
        reached start
        attach --exact -p 500
        release start
        collect
    }
    in_pid_namespace scenario
    counted ddot_ 110
    check '.processes[] | select(.pid == 500) | .routines[0].calls == 100 and .threads[0].tid == 500'
}

@test "a stranger that gets the pid of a process that has ended is not counted" {
    private_libraries "$BLAS"
    scenario() {
        start "$JOB" pause=end
        local keeper=$STARTED
        with_pid 500 start "$JOB" pause=start dot=100
        reached start
        reached end
        attach --exact -p "500,$keeper"
        release start
        wait 500
        with_pid 500 "$JOB" dot=7 pause=start
        release end
        collect
    }
    in_pid_namespace scenario
    [ "$(xargs <start.reached)" = '500 500' ]
    counted ddot_ 100
}

@test "two processes of the job that have the same pid stay apart" {
    private_libraries "$BLAS"
    release start
    scenario() {
        "$PEAK" --exact -o profile.peak -- bash -c "$(declare -f with_pid)
            with_pid 500 $JOB pause=start dot=100; with_pid 500 $JOB pause=start dot=7; true"
    }
    in_pid_namespace scenario
    to_json
    [ "$(xargs <start.reached)" = '500 500' ]
    counted ddot_ 107
    check '[.processes[] | select(.pid == 500) | .routines[].calls] | sort == [7, 100]'
}

@test "a job in a pid namespace of its own, as a command and with -p" {
    private_libraries "$BLAS"
    local contained=(unshare --pid --fork --kill-child --mount-proc "$JOB")
    unharmed --exact -- "${contained[@]}" dot=100 fork dot=10
    counted ddot_ 110
    start_job "${contained[@]}" pause=start dot=100 fork dot=10
    watch_job --exact
    counted ddot_ 110
    check 'all(.processes[]; .pid > 2)'
}

@test "hostile process and file names stay text in the report and in JSON" {
    local folder=$'lib\e[2J,"=x"'
    mkdir "$folder"
    cp -L "$BLAS" "$folder"
    LD_LIBRARY_PATH=$PWD/$folder unharmed --exact -- \
        "$JOB" name=$'=1,"\e[2J\n\xff%n' dot=10 fork name=$'\e]0;x\a\xc2\x9b\r' dot=10
    counted ddot_ 20
    check 'any(.processes[]; .comm | startswith("=1,\""))'
    for file in report profile.json; do
        iconv -f UTF-8 -t UTF-8 "$file" >/dev/null
        LC_ALL=C run -1 grep -aP '[\x00-\x08\x0b\x0c\x0e-\x1f]|\r.|\xc2[\x80-\x9f]' "$file"
    done
}
