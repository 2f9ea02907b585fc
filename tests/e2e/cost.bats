#!/usr/bin/env bats
# PEAK_COST. The puppet sees that the probes are gone by comparing its code with the file.
# shellcheck disable=SC2016

load common
load core

hammered() {
    sed -n 's/^hammered //p' out
}

@test "a hot routine is really detached within the limit, in 20 runs of 20" {
    reference_blas
    for _ in {1..20}; do
        PEAK_COST=0.02 profile -t ddot_,dgemm_ -- "$PUPPET" dgemm=3 code=ddot_ hammer=ddot_ ddot=200000
        grep -x 'ddot_ probed' out
        check "row(\"ddot_\") | (.complete | not) and .calls > 100 and .calls <= $(hammered)"
        check 'row("dgemm_").calls == 3 and .overhead_s > 0.01'
    done
}

@test "at the limit everything is really detached, in 20 runs of 20" {
    reference_blas
    for _ in {1..20}; do
        # A few calls use this up, before any single routine can be shed.
        PEAK_COST=1e-5 profile -t ddot_,dgemm_,dscal_ -- "$PUPPET" ddot=100 hammer=dgemm_ \
            hammer=dscal_ hammer=ddot_ dgemm=5
        check 'all(.routines[]; .complete | not) and ([.routines[].calls] | add // 0) < 100'
        check 'any(.processes[0].gaps[]; .reason == "cost_limit")'
    done
}

@test "the report says what was cut off, and when" {
    reference_blas
    puppet hammer=ddot_ ddot=1000
    attach --cost 0.02 -p "$JOB"
    sleep 0.3
    release
    check '.wall_s as $wall | [.processes[0].gaps[].from_s] | length > 0 and all(. >= 0.3 and . <= $wall)'
    grep -E 'ddot_ at [0-9.]+ s' report
    grep -E '^ddot_ +>[0-9]' report
}

@test "a limit that is not reached, or 0, leaves the counts exact" {
    reference_blas
    for limit in 10 0; do
        PEAK_COST=$limit profile -- "$PUPPET" ddot=60000 code=ddot_
        calls_are ddot_=60000
        same "ddot_ probed" "$(cat out)"
    done
}

@test "--cost overrides PEAK_COST" {
    reference_blas
    PEAK_COST=1e-5 profile --cost 10 -- "$PUPPET" ddot=5000
    calls_are ddot_=5000
}
