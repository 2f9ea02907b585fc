#!/usr/bin/env bats
# The monitor's --job-dir.
# shellcheck disable=SC2034

load common
load core
load node
load monitor
load slurm

teardown() {
    if [ -n "${FROZEN:-}" ]; then
        fsfreeze --unfreeze "$FROZEN" 2>/dev/null || true
        umount --lazy "$FROZEN"
    fi
    stop_slurm
    clear_node
}

# file_of JOB UID
file_of() {
    echo "jobs/$1@$2@$(uname -n).peak"
}

as_user() {
    setpriv --reuid "$1" --regid "$1" --clear-groups "${@:2}"
}

@test "job-dir: each user gets a private file, whatever others put in its way" {
    prepare_node
    mkdir -m 1777 jobs
    echo precious >precious
    as_user 1002 ln -s "$PWD/precious" "$(file_of 21 1001)"
    as_user 1002 ln -s "$PWD/precious" "jobs/.21@1001@$(uname -n).peak.new"
    as_user 1002 mkdir -p "$(file_of 22 1001)/full" "jobs/.22@1001@$(uname -n).peak.new"
    start_monitor --job-dir jobs --exact
    run_job 21 1001 ddot=100 fork ddot=11 end join
    run_job 22 1001 dscal=2
    for id in 21 ../escape; do
        start_in_cgroup login env SLURM_JOB_ID=$id setpriv --reuid 1002 ./puppet dgemm=9 await=never
    done
    eventually saved 'row("dgemm_").calls == 9' "$(file_of 21 1002)"
    eventually test -f "$(file_of %2E.%2Fescape 1002)"
    # Another user's claim to its id does not keep a job running.
    eventually finished "$(file_of 21 1001)"
    eventually finished "$(file_of 22 1001)"
    exits 1 finished "$(file_of 21 1002)"

    same 'regular file 1001 600' "$(stat -c '%F %u %a' jobs/2[12]@1001@* | sort -u)"
    same precious "$(<precious)"
    exits 1 as_user 1002 cat "$(file_of 21 1001)"
    install -m 755 "$PEAK" peak-bpf
    as_user 1001 ./peak-bpf report --format json jobs/21@1001@* >profile.json
    calls_are ddot_=111
    check '[.processes[].job] == ["21", "21"]'
}

@test "job-dir: SIGTERM loses nothing, and a later step adds to the file" {
    prepare_node
    start_monitor --job-dir jobs --exact --interval 900
    run_job 23 1001 ddot=70
    stop_monitor
    saved 'row("ddot_") | .calls == 70 and .complete' "$(file_of 23 1001)"

    start_monitor --job-dir jobs --exact
    for calls in 1 2; do
        run_job 24 1001 ddot=$calls
        eventually saved "row(\"ddot_\").calls == $calls * ($calls + 1) / 2" "$(file_of 24 1001)"
        eventually finished "$(file_of 24 1001)"
    done
    saved 'row("ddot_").complete' "$(file_of 24 1001)"
    saved 'row("ddot_").calls == 70' "$(file_of 23 1001)"
}

@test "job-dir: a job that outlives kill -9 keeps its calls, and shows what was missed" {
    prepare_node
    start_monitor --job-dir jobs --exact
    local began=$EPOCHREALTIME
    start_job 25 1001 ddot=1000 await=down ddot=200 write=missed await=up ddot=30
    eventually saved 'row("ddot_").calls == 1000' "$(file_of 25 1001)"
    kill -KILL "$MONITOR"
    exits 137 wait "$MONITOR"
    exits 1 finished "$(file_of 25 1001)"
    touch down
    eventually test -e missed
    start_monitor --job-dir jobs --exact
    touch up
    wait "$JOB"
    eventually finished "$(file_of 25 1001)"

    saved 'true' "$(file_of 25 1001)"
    check 'row("ddot_") | .calls == 1030 and (.complete | not)'
    check '.processes | length == 1'
    check 'any(.. | objects; .reason? == "suspended")'
    check ".wall_s > 0 and .wall_s <= $EPOCHREALTIME - $began"
}

@test "job-dir: a job's files from two nodes merge" {
    prepare_node
    for node in 1 2; do
        # shellcheck disable=SC2016
        LAUNCHER=(unshare --uts sh -c 'hostname "$0" && exec "$@"' "node$node")
        start_monitor --job-dir jobs --exact
        for rank in $((2 * node - 2)) $((2 * node - 1)); do
            PMI_RANK=$rank start_job 26 1001 dgemm=$((10 ** rank)) await=go$node
        done
        eventually saved '[.processes[].rank | numbers] | length == 2' "jobs/26@1001@node$node.peak"
        touch go$node
        eventually finished "jobs/26@1001@node$node.peak"
        stop_monitor
    done
    saved true jobs/26@1001@*
    calls_are dgemm_=1111
    check '[.processes[] | [.rank, .host]] | sort == [[0, "node1"], [1, "node1"], [2, "node2"], [3, "node2"]]'
}

@test "job-dir: a file system that hangs stalls neither capture nor metrics" {
    prepare_node
    truncate -s 8M disk
    mkdir jobs
    { mkfs.ext4 -q disk && mount -o loop disk jobs; } || skip "cannot mount an ext4 image"
    FROZEN=$PWD/jobs
    start_monitor --job-dir jobs --listen 127.0.0.1:0 --exact
    fsfreeze --freeze jobs
    for job in 27 28; do
        run_job $job 1001 ddot=$job
        eventually served $job "$(calls_of $job ddot_)"
    done
    eventually served 2 peak_monitor_unsaved_jobs
    status_is 200 /health
    fsfreeze --unfreeze jobs
    eventually served 0 peak_monitor_unsaved_jobs
    saved 'row("ddot_").calls == 55' jobs/2[78]@*
}

@test "Slurm: a submitted job is found under its id and user" {
    prepare_node
    start_slurm "$CGROUP"
    start_monitor --job-dir jobs --listen 127.0.0.1:0 --exact
    local id
    id=$(as_slurm_user sbatch --parsable --ntasks 2 --wrap "srun $PWD/puppet ddot=321 await=$PWD/go")
    eventually served 642 "peak_calls_total\{jobid=\"$id\",user=\"nobody\",.*routine=\"ddot_\""
    touch go
    eventually finished "$(file_of "$id" 65534)"

    same 'nobody 600' "$(stat -c '%U %a' jobs/*)"
    saved "[.processes[] | [.job, .rank]] | sort == [[\"$id\", 0], [\"$id\", 1]]" jobs/*
    calls_are ddot_=642
}
