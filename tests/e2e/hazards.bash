# Helpers for the tests that compare a job under the profiler with the same job on its own.
# tests/programs/hazards/steps.h says how those jobs take their arguments.
# shellcheck shell=bash disable=SC2034,SC2154

HAZARDS=$PROGRAMS/hazards
JOB=$HAZARDS/job
NOBODY=(setpriv --reuid=65534 --regid=65534 --clear-groups)

# on_its_own COMMAND...: leaves in `expected` what it prints without the profiler. It must exit
# with JOB_STATUS, which is 0 unless set.
on_its_own() {
    local code=0
    NO_PAUSES=1 "$@" >expected || code=$?
    [ "$code" = "${JOB_STATUS:-0}" ]
    [ -s expected ]
    rm -f ./*.seconds
}

# ended_as_expected STATUS: the job's status and output are those that it has on its own.
ended_as_expected() {
    diff expected out
    [ "$1" = "${JOB_STATUS:-0}" ]
}

# unharmed OPTION... -- COMMAND...: as `profile`, and the profiler makes no difference to it.
unharmed() {
    local words=("$@") code=0
    while [ "$1" != -- ]; do shift; done
    on_its_own "${@:2}"
    profile "${words[@]}" || code=$?
    ended_as_expected "$code"
}

has_lines() {
    [ -f "$1" ] && [ "$(wc -l <"$1")" -ge "$2" ]
}

# reached NAME [COUNT]: waits until that many processes are at the step pause=NAME or busy=NAME.
reached() {
    eventually has_lines "$1.reached" "${2:-1}"
}

release() {
    : >"$1.go"
}

# start_job COMMAND...: starts a job that has a pause named start, and waits for it to get there.
# Sets JOB_PID.
start_job() {
    on_its_own "$@"
    start "$@" >out
    JOB_PID=$STARTED
    reached start
}

# finish_job: lets that job run to its end, which must be as it is on its own.
finish_job() {
    local code=0
    release start
    wait "$JOB_PID" || code=$?
    ended_as_expected "$code"
}

# watch_job OPTION...: profiles the rest of that job.
watch_job() {
    attach "$@" -p "$JOB_PID"
    finish_job
    collect
}

# counted ROUTINE CALLS: the profile has exactly that count, and says that it is complete.
counted() {
    check "row(\"$1\") | .calls == $2 and .complete"
}

# counted_or_marked ROUTINE CALLS: it has that count, or a lower one that is marked incomplete.
counted_or_marked() {
    check "row(\"$1\") | if .complete then .calls == $2 else .calls <= $2 end"
}

# timed ROUTINE FILE: its total is within TOLERANCE, 2% unless set, of the job's stopwatch. On a
# busy machine the job may wait between two calls, so its processor time gives the lower limit.
timed() {
    local tolerance=${TOLERANCE:-0.02}
    cat "$2"
    check "row(\"$1\").total_s |
        . > $(jq -s 'map(.processor) | add' "$2") * (1 - $tolerance) and
        . < $(jq -s 'map(.wall) | add' "$2") * (1 + $tolerance)"
}

# says PATTERN: the text report matches, wherever its lines were broken.
says() {
    tr -s ' \n' ' ' <report | grep -Eiq -- "$1" || {
        echo "the report does not say: $1" >&2
        return 1
    }
}

# changed_bytes PID FILE: how many bytes of the file's code differ in the process's memory.
changed_bytes() {
    local range offset from size
    read -r range _ offset _ < <(grep " r-xp .*/${2##*/}\$" "/proc/$1/maps") || return
    from=$((16#${range%-*}))
    size=$((16#${range#*-} - from))
    dd if="/proc/$1/mem" of=code bs=1M iflag=skip_bytes,count_bytes skip="$from" count="$size" \
        status=none || return
    cmp -l -n "$size" code "$2" 0 $((16#$offset)) | wc -l
}

is_armed() {
    local count
    count=$(changed_bytes "$1" "${2:-lib/libblas.so.3}") && ((count > 0))
}

is_clean() {
    local count
    count=$(changed_bytes "$1" "${2:-lib/libblas.so.3}") && ((count == 0))
}

# bpf_objects PID: the programs, links and maps that it holds, as lines such as "prog 12".
bpf_objects() {
    { cat "/proc/$1/fdinfo/"* 2>/dev/null || true; } |
        sed -En 's/^(prog|link|map)_id:\s*/\1 /p' | sort -u
}

# are_gone FILE: the kernel has none of the objects that bpf_objects listed there.
are_gone() {
    local kind
    for kind in prog link map; do
        PATH=$PATH:/usr/sbin bpftool "$kind" show >listing || return
        sed -En "s/^([0-9]+): .*/$kind \\1/p" listing
    done >existing
    ! grep -Fxf "$1" existing
}

# kill_profiler: kills it outright, and waits until the kernel has dropped all that it held.
kill_profiler() {
    bpf_objects "$PROFILER" >held
    kill -KILL "$PROFILER"
    wait "$PROFILER" || true
    eventually are_gone held
}

# run_profiler_under COMMAND...: from now on, $PEAK runs with that command in front of it.
run_profiler_under() {
    printf '#!/bin/bash\nexec %s "$@"\n' "$(printf '%q ' "$@" "$PEAK")" >wrapped-profiler
    chmod +x wrapped-profiler
    PEAK=$PWD/wrapped-profiler
}

# open_to_all: lets any user work in the test's directory and run $JOB and $PEAK.
open_to_all() {
    chmod o+x "$BATS_RUN_TMPDIR"
    chmod 777 .
    cp "$JOB" "$PEAK" .
    JOB=$PWD/job
    PEAK=$PWD/peak-bpf
}

# private_mounts: makes a mount namespace. "${INSIDE[@]}" COMMAND runs a command in it.
private_mounts() {
    start unshare --mount "$JOB" pause=mounts
    INSIDE=(nsenter --mount --target "$STARTED" env -C "$PWD")
    disown
    reached mounts
}

needs_sessions() {
    "$PEAK" --attach session -- true 2>/dev/null || skip "this kernel has no uprobe sessions"
}
