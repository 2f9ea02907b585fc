# Helpers for node-wide runs, which are kept to a cgroup of the test's own. Load it after common.
# A file with a teardown of its own calls stop_started and remove_cgroup there.
# shellcheck shell=bash disable=SC2034

# make_cgroup: sets CGROUP to a new cgroup v2 directory.
make_cgroup() {
    local root
    root=$(findmnt -n -t cgroup2 -o TARGET | head -n 1)
    [ -n "$root" ] || skip "cgroup v2 is not mounted"
    CGROUP=$root/peak-test-$BASHPID
    mkdir "$CGROUP" || skip "cannot make a cgroup"
}

# A command, so that `start` can run it too: "${IN_CGROUP[@]}" "$CGROUP/PATH" COMMAND...
# shellcheck disable=SC2016
IN_CGROUP=(sh -c 'mkdir -p "$0" && echo $$ >"$0/cgroup.procs" && exec "$@"')

# in_cgroup PATH COMMAND...: runs it in that cgroup below CGROUP, which is made if need be.
in_cgroup() {
    "${IN_CGROUP[@]}" "$CGROUP/$1" "${@:2}"
}

# start_in_cgroup PATH COMMAND...: the same in the background. Sets STARTED.
start_in_cgroup() {
    start "${IN_CGROUP[@]}" "$CGROUP/$1" "${@:2}"
}

# slurm_job ID: the path that Slurm gives that job's first step under cgroup v2.
slurm_job() {
    echo "system.slice/slurmstepd.scope/job_$1/step_0/user/task_0"
}

# stop_watching: ends the profiler that `attach` started, and leaves what `collect` does.
stop_watching() {
    kill -INT "$PROFILER"
    collect
}

# while_frozen PID COMMAND...: runs the command while that process gets no turn.
while_frozen() {
    local code=0
    mkdir -p "$CGROUP.frozen"
    echo "$1" >"$CGROUP.frozen/cgroup.procs"
    echo 1 >"$CGROUP.frozen/cgroup.freeze"
    eventually grep -qx 'frozen 1' "$CGROUP.frozen/cgroup.events" && "${@:2}" || code=$?
    echo 0 >"$CGROUP.frozen/cgroup.freeze"
    return "$code"
}

empty_cgroup() {
    local pid
    while read -r pid; do
        kill -KILL "$pid" 2>/dev/null || true
    done < <(find "$CGROUP" -name cgroup.procs -exec cat {} +)
    find "$CGROUP" -depth -type d -delete 2>/dev/null
}

remove_cgroup() {
    [ ! -d "${CGROUP:-}" ] || eventually empty_cgroup
    [ ! -d "${CGROUP:-}.frozen" ] || eventually rmdir "$CGROUP.frozen" 2>/dev/null
}

teardown() {
    stop_started
    remove_cgroup
}
