#!/usr/bin/env bats
# peak-bpf -a, kept to a cgroup of the test's own.

load common
load core
load node

AS_NOBODY=(setpriv --reuid=nobody --regid=nogroup --clear-groups)

setup() {
    [ "$(id -u)" = 0 ] || skip "needs root"
    # Other users cannot enter bats's folders.
    OPEN=$(mktemp -d)
    chmod 777 "$OPEN"
    cd "$OPEN" || return
    make_cgroup
    reference_blas
    cp "$PUPPET" puppet
    chmod -R a+rX .
}

teardown() {
    stop_started
    remove_cgroup
    rm -rf "${OPEN:-}"
}

watch_node() {
    attach -a --cgroup "$CGROUP" "$@"
}

# make_known [VARIABLE=VALUE]: has the library probed, by a process that calls nothing.
make_known() {
    in_cgroup idle env "$@" ./puppet write=known.pid await=known >/dev/null &
    eventually test -s known.pid
    eventually is_probed "$@"
    touch known
    wait $!
    rm known known.pid
}

# These two look from outside the scope, so they are no use of the library.
is_probed() {
    [ "$(env "$@" ./puppet code=ddot_ code=dscal_ code=dgemm_ | grep -c probed)" = 3 ]
}

is_intact() {
    [ "$(env "$@" ./puppet code=ddot_ code=dscal_ code=dgemm_ | grep -c intact)" = 3 ]
}

# calls_by FIELD: each value of that field of the processes, with their calls.
calls_by() {
    jq -r --arg field "$1" '[.processes[] | select(.routines != [])] | group_by(.[$field])[] |
        "\(.[0][$field])=\([.[].routines[].calls] | add)"' profile.json | sort | xargs
}

# The process that made the library known ran before its probes, so the sum is not complete.
only_caller_made() {
    check "[.processes[].routines[] | [.calls, .complete]] == [[$1, true]]"
}

@test "running and later processes are counted, and those outside the cgroup are not" {
    start_in_cgroup a ./puppet write=ready await=go ddot=100
    local early=$STARTED
    eventually test -e ready
    watch_node --exact
    touch go
    wait "$early"
    in_cgroup b/c ./puppet dgemm=20 fork dscal=3 end join
    ./puppet ddot=1000
    stop_watching
    calls_are ddot_=100 dgemm_=20 dscal_=3
    check "all(.processes[]; .executable == \"$PWD/puppet\" and .user == \"root\")"
}

@test "a process that is moved in while it runs is counted from then on" {
    watch_node --exact
    make_known
    start ./puppet ddot=50 write=ready await=go ddot=7
    eventually test -e ready
    echo "$STARTED" >"$CGROUP/cgroup.procs"
    touch go
    wait "$STARTED"
    stop_watching
    only_caller_made 7
}

@test "work goes to its job, by cgroup before environment" {
    watch_node --exact
    make_known
    in_cgroup "$(slurm_job 11)" env SLURM_JOB_ID=99 ./puppet ddot=1
    in_cgroup system.slice/n7_slurmstepd.scope/job_12/step_batch ./puppet ddot=2
    in_cgroup slurm/uid_65534/job_13/step_0 "${AS_NOBODY[@]}" ./puppet ddot=3
    in_cgroup pbs_jobs.service/jobid/14.head ./puppet ddot=4
    in_cgroup user.slice/slurm/uid_0/job_66 ./puppet ddot=9
    local variable calls=5
    for variable in SLURM_JOB_ID=15 PBS_JOBID=16.head LSB_JOBID=17; do
        in_cgroup system.slice/slurmstepd.scope/s8FXZ env "$variable" \
            sh -c "./puppet ddot=$((calls++)); touch $calls; sleep 0.3"
    done
    stop_watching
    same "11=1 12=2 13=3 14.head=4 15=5 16.head=6 17=7 null=9" "$(calls_by job)"
    same "nobody=3 root=34" "$(calls_by user)"
}

run_two_jobs() {
    for _ in $(seq 10); do
        in_cgroup "$(slurm_job 1)" ./puppet ddot=3
        in_cgroup "$(slurm_job 2)" "${AS_NOBODY[@]}" ./puppet ddot=5
    done
}

@test "short processes keep their job, even while the profiler gets no turn" {
    watch_node --exact
    make_known
    while_frozen "$PROFILER" run_two_jobs
    stop_watching
    same "1=30 2=50" "$(calls_by job)"
    same "nobody=50 root=30" "$(calls_by user)"
}

@test "excluded users and jobs are not recorded, and their own libraries are not probed" {
    mkdir own
    cp lib/libblas.so.3 own/
    watch_node --exact --exclude-user nobody --exclude-job '7,20*'
    start_in_cgroup x env LD_LIBRARY_PATH="$PWD/own" "${AS_NOBODY[@]}" ./puppet write=ready await=go
    eventually test -e ready
    make_known
    is_intact LD_LIBRARY_PATH="$PWD/own"
    in_cgroup x "${AS_NOBODY[@]}" ./puppet ddot=10 fork ddot=10 end join
    in_cgroup "$(slurm_job 7)" ./puppet ddot=100
    in_cgroup "$(slurm_job 2001)" ./puppet ddot=100
    in_cgroup "$(slurm_job 8)" ./puppet ddot=4
    stop_watching
    only_caller_made 4
    check 'all(.processes[]; .user == "root" and .job != "7")'
}

@test "a library is released after its last use, and probed again at its next" {
    watch_node --exact --keep-libraries 1
    start_in_cgroup a ./puppet write=ready await=go ddot=5
    eventually is_probed
    touch go
    wait "$STARTED"
    eventually is_intact
    eventually exits 1 grep -q libblas < <(ls -l "/proc/$PROFILER/fd")
    rm go
    start_in_cgroup a ./puppet await=go ddot=6
    eventually is_probed
    touch go
    wait "$STARTED"
    stop_watching
    check 'row("ddot_").calls == 11'
}

# probes: the most that were in place at one time.
probes() {
    jq '.runs[0].costs.probes // .runs[0].probes' profile.json
}

@test "a library is probed once, also through several overlay mounts of one image" {
    watch_node --exact
    make_known
    stop_watching
    local alone job
    alone=$(probes)

    watch_node --exact
    for job in 1 2 3; do
        mkdir "empty$job" "root$job"
        start_in_cgroup "$(slurm_job $job)" unshare --mount sh -c "
            mount -t overlay -o lowerdir=$PWD/lib:$PWD/empty$job overlay root$job &&
            LD_LIBRARY_PATH=$PWD/root$job exec ./puppet write=ready$job await=go ddot=$job write=done$job"
        eventually test -e "ready$job"
    done
    eventually is_probed
    touch go
    eventually test -e done1 -a -e done2 -a -e done3
    stop_watching
    same "1=1 2=2 3=3" "$(calls_by job)"
    ((alone > 100))
    same "$alone" "$(probes)"
}

@test "PEAK_COST ends the recording of the process that reaches it, and of no other" {
    PEAK_COST=0.003 watch_node
    make_known
    start_in_cgroup "$(slurm_job 1)" ./puppet ddot=4000 write=ready await=go dgemm=5
    eventually test -e ready
    in_cgroup "$(slurm_job 2)" ./puppet dgemm=9
    touch go
    wait "$STARTED"
    stop_watching
    check '.processes[] | select(.job == "1") | .routines |
        map(.name) == ["ddot_"] and .[0].calls < 4000 and .[0].complete == false'
    check '.processes[] | select(.job == "2") | .routines[0] | .calls == 9 and .complete'
}

@test "a hot job costs others only its routine, in its library, while it lasts" {
    mkdir own
    cp lib/libblas.so.3 own/
    watch_node
    make_known
    make_known LD_LIBRARY_PATH="$PWD/own"
    start_in_cgroup "$(slurm_job 1)" ./puppet hammer=ddot_ write=ready ddot=1000000000000
    local hot=$STARTED
    eventually test -e ready
    in_cgroup "$(slurm_job 2)" ./puppet dgemm=9
    in_cgroup "$(slurm_job 3)" env LD_LIBRARY_PATH="$PWD/own" ./puppet ddot=8
    kill "$hot"
    wait "$hot" || true
    eventually is_probed
    make_known
    in_cgroup "$(slurm_job 4)" ./puppet ddot=7
    stop_watching
    check '.processes[] | select(.job == "1") | .routines[0].complete == false'
    check '[.processes[] | select(.job > "1") | .routines[] | select(.calls > 0) | [.calls, .complete]] ==
        [[9, true], [8, true], [7, true]]'
}

@test "an idle node gives an empty report" {
    "$PEAK" -a --cgroup "$CGROUP" -d 0.2 --format json >profile.json
    check '.routines == [] and .wall_s > 0'
}

@test "a wrong scope is refused with its cause" {
    refused 1 'missing: No such file' "$PEAK" -a --cgroup missing
    refused 1 'is not a directory of cgroup v2' "$PEAK" -a --cgroup .
    refused 2 "no user 'no-such-user'" "$PEAK" -a --cgroup "$CGROUP" --exclude-user no-such-user
    refused 2 'give -a' "$PEAK" --cgroup "$CGROUP" -p 1
    refused 2 'give one of' "$PEAK" -a -p 1
}

@test "threads that end together with their process stay its own" {
    watch_node --exact
    make_known
    local steps=() i
    for i in 1 2 3 4 5 6; do
        steps+=(thread ddot=5 "write=thread$i" await=never end)
    done
    for _ in $(seq 15); do
        in_cgroup "$(slurm_job 1)" ./puppet "${steps[@]}" await=thread{1..6}
        rm thread?
    done
    stop_watching
    same 1=450 "$(calls_by job)"
}

@test "what a process did before an exec stays with that program and job" {
    watch_node --exact
    make_known
    cp puppet second
    in_cgroup a env SLURM_JOB_ID=1 ./puppet ddot=77 write=first await=go \
        exec env SLURM_JOB_ID=2 ./second ddot=5 write=again await=end exec sleep 0 &
    eventually test -e first
    touch go
    eventually test -e again
    touch end
    wait $!
    stop_watching
    same "$PWD/puppet=77 $PWD/second=5" "$(calls_by executable)"
    same "1=77 2=5" "$(calls_by job)"
    check 'all(.processes[]; .comm != "sleep" and .comm != "env")'
}

@test "a library with two names is probed once, and each process shows its own" {
    mkdir other
    ln lib/libblas.so.3 other/
    watch_node --exact
    make_known
    start_in_cgroup a env LD_LIBRARY_PATH="$PWD/other" ./puppet ddot=3 write=ready await=go
    eventually test -e ready
    stop_watching
    check "[.routines[] | [.library, .calls, .complete]] == [[\"$PWD/other/libblas.so.3\", 3, true]]"
}

@test "one user's many libraries leave room for another user's" {
    local i
    echo 'double ddot_(void) { return 0; }' | gcc -shared -fPIC -x c -o tiny.so -
    for i in $(seq 100); do
        cp tiny.so "tiny$i.so"
    done
    watch_node --exact
    start_in_cgroup a "${AS_NOBODY[@]}" env LD_PRELOAD="$(echo "$PWD"/tiny?*.so)" \
        ./puppet write=ready await=go
    eventually test -e ready
    make_known
    in_cgroup b ./puppet dscal=4
    stop_watching
    only_caller_made 4
    grep -q 'too many files' <(tr -s ' \n' ' ' <report)
}
