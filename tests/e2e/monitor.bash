# Helpers for the monitor's tests. Load it after common, core and node.
# shellcheck shell=bash disable=SC2034

SHIPPED=$ROOT/tools/monitor

# Other users must reach the programs and libraries, so the test runs in a folder that is open to
# all. One idle process maps the BLAS, so that it is probed before any short process starts.
prepare_node() {
    make_cgroup
    FOLDER=$(mktemp -d /tmp/peak-monitor.XXXXXX)
    chmod 1777 "$FOLDER"
    cd "$FOLDER" || return
    cp "$PUPPET" puppet
    private_libraries "$BLAS"
    chmod -R a+rX puppet lib
    start_in_cgroup idle ./puppet write=ready await=never
    eventually test -s ready
}

clear_node() {
    stop_started
    remove_cgroup
    [ -z "${FOLDER:-}" ] || rm -rf "$FOLDER"
}

teardown() {
    clear_node
}

# start_monitor OPTION...: returns once it records. Sets MONITOR to its pid, and URL if it listens.
# The array LAUNCHER may hold a command to run it through.
start_monitor() {
    rm -f messages
    start "${LAUNCHER[@]}" "$PEAK" monitor --cgroup "$CGROUP" --interval 0.1 "$@" 2>messages
    MONITOR=$STARTED
    eventually grep -qs '^peak-bpf: monitoring' messages || { cat messages && false; }
    URL=$(sed -n 's|.*metrics at \(http://[^/]*\)/metrics.*|\1|p' messages)
}

stop_monitor() {
    kill -TERM "$MONITOR"
    wait "$MONITOR"
}

# job_command ID UID: sets JOB_COMMAND to what runs a puppet in that Slurm job, as that user.
job_command() {
    JOB_COMMAND=("${IN_CGROUP[@]}" "$CGROUP/$(slurm_job "$1")"
        setpriv --reuid "$2" --regid "$2" --clear-groups ./puppet)
}

# run_job ID UID STEP...
run_job() {
    job_command "$1" "$2"
    "${JOB_COMMAND[@]}" "${@:3}"
}

# start_job ID UID STEP...: the same in the background. Sets JOB.
start_job() {
    job_command "$1" "$2"
    start "${JOB_COMMAND[@]}" "${@:3}"
    JOB=$STARTED
}

fetch() {
    curl --silent --noproxy '*' --max-time 20 "$@"
}

# status_is CODE PATH [CURL OPTION...]
status_is() {
    [ "$(fetch -o /dev/null -w '%{http_code}' "${@:3}" "$URL$2")" = "$1" ]
}

# total PATTERN: the sum of the series on standard input that fit it, or `none`.
total() {
    grep -E "^$1" | awk '{sum += $NF} END {if (NR) printf "%.15g\n", sum; else print "none"}'
}

# served TOTAL PATTERN
served() {
    [ "$(fetch "$URL/metrics" | total "$2")" = "$1" ]
}

# calls_of JOB ROUTINE: the pattern of their series.
calls_of() {
    echo "peak_calls_total\{jobid=\"$1\",.*routine=\"$2\""
}

# saved FILTER FILE...: the filter is true of the report on those files, as for `check`.
saved() {
    "$PEAK" report --format json "${@:2}" >profile.json 2>/dev/null && check "$1" 2>/dev/null
}

# finished FILE: it holds a job that has ended.
finished() {
    local text
    [ -f "$1" ] && text=$("$PEAK" report --format json "$1") && [[ $text != *'still running'* ]]
}
