#!/usr/bin/env bats
# Calls, mappings and signals that could be taken for something else.

load common
load hazards

AMBIGUOUS=$HAZARDS/ambiguous

@test "a call that was left unseen does not take the time until the site's next call" {
    unharmed --exact -t leaves_unseen,returns_at_once -- "$AMBIGUOUS" pointer
    counted returns_at_once 1
    check 'row("leaves_unseen") | .calls == 1 and .missed_calls == 1 and .total_s == null'
}

@test "calls that may have been taken for turns of a loop are not shown as complete" {
    unharmed --exact -t loop_then_jump -- "$AMBIGUOUS" loop
    counted_or_marked loop_then_jump 50
}

@test "code that goes away leaves no room for a hazard to get a uretprobe" {
    private_libraries "$BLAS" "$LAPACK"
    start "$HAZARDS/ordinary" pause=neighbour # has LAPACK probed before the job loads it
    local neighbour=$STARTED
    reached neighbour
    start_job "$AMBIGUOUS" code load=libblas.so.3 pause=start dot=10 code \
        load="$HAZARDS/xerbla.so" xerbla=throw
    attach --exact -p "$JOB_PID,$neighbour"
    finish_job
    release neighbour
    collect
    counted_or_marked dgesv_ 20
}

@test "calls are timed again after code has gone away" {
    private_libraries "$BLAS"
    start_job "$AMBIGUOUS" code load=libblas.so.3 pause=start code gemm=200
    watch_job --exact
    counted dgemm_ 200
    check 'row("dgemm_").timed_calls > 100'
}

@test "a signal reaches the command once, whether sent to the group or to the profiler" {
    start setsid "$PEAK" -t step_heard -- "$AMBIGUOUS" listen pause=signals heard >out
    reached signals
    kill -RTMIN -- "-$STARTED"
    sleep 0.5
    kill -RTMIN "$STARTED"
    sleep 0.5
    release signals
    wait "$STARTED"
    [ "$(cat out)" = "heard 2" ]
}

@test "libraries that come and go do not pile up links" {
    cat >script <<END
for i in \$(seq 150); do
    cp '$BLAS' \$i.so && '$AMBIGUOUS' load=./\$i.so dot=2 && rm \$i.so
done
'$AMBIGUOUS' pause=end
END
    start "$PEAK" -o profile.peak --exact -t ddot_ -- sh script >out 2>report
    reached end
    [ "$(bpf_objects "$STARTED" | grep -c ^link)" -le 100 ]
    release end
    wait "$STARTED"
    to_json
    check '[.routines[] | select(.complete) | .calls] | add == 300'
}

@test "a job of many brief processes does not get an allowance for each for ever" {
    private_libraries "$BLAS"
    # Each would cost about 25 ms, whatever a call costs here.
    profile --exact -- "$JOB" dot=1
    calls=$(jq '0.025 / .runs[0].call_cost_s | floor' profile.json)
    profile -- sh -c "for i in \$(seq 200); do '$JOB' dot=$calls; done"
    check "row(\"ddot_\") | (.complete | not) and .calls < 150 * $calls"
}

@test "return probes that are added under a busy routine are not taken for entries" {
    private_libraries "$BLAS" "$LAPACK"
    start_job "$AMBIGUOUS" load=libblas.so.3 pause=start dot=10 load="$HAZARDS/xerbla.so" dot=100000
    watch_job --exact
    counted ddot_ 100010
    check "[.processes[].pid] == [$JOB_PID]"
}
