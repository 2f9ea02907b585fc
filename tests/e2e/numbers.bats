#!/usr/bin/env bats
# Counts and times, against the program's own clock in the same run.
# shellcheck disable=SC2016

load common
load core

# timed TARGETS SHAPE COUNT SECONDS...: runs the stopwatch, ahead of whatever else loads the machine.
timed() {
    reference_blas
    profile --exact --returns "${RETURNS:-auto}" -t "$1" -- nice -n -20 "$CORE/stopwatch" "${@:2}"
    cat out
}

# agrees FILTER ARGUMENT...: the filter is true of a `timed` run. In it, $own is what the program's
# clock saw, and `near` allows 2%. An interrupt between a probe and the program's reading of its clock
# spoils a run, so it has five tries; a wrong method is wrong in all of them.
agrees() {
    local near='def near($truth): (. - $truth | fabs) <= 0.02 * $truth;'
    for _ in 1 2 3 4 5; do
        timed "${@:2}"
        jq -c '.routines[] | {name, calls, total_s, self_s, min_s, max_s}' profile.json
        check "$near $(cat out) as \$own | $1" && return
    done
    return 1
}

@test "a group routine's calls of 100 us are timed within 2%" {
    agrees 'row("dasum_") | .calls == 100 and (.total_s | near($own.total))' dasum_ dasum_ 100 100e-6
}

@test "another function's calls of 100 us are timed within 2%" {
    agrees 'row("work_spin") | .calls == 100 and (.total_s | near($own.total))' \
        work_spin work_spin 100 100e-6
}

@test "the reference dgemm_ is timed within 2%" {
    agrees 'row("dgemm_") | .calls == 10 and (.total_s | near($own.total)) and .self_s == .total_s' \
        dgemm_ dgemm_ 10 0
}

@test "min and max are the shortest and the longest call" {
    agrees 'row("dasum_") | (.min_s | near($own.min)) and (.max_s | near($own.max))' \
        dasum_ dasum_ 3 2e-3 8e-3 500e-6
}

@test "the histogram puts each call in its bucket" {
    agrees '[row("dasum_").histogram[] | select(.calls > 0)]
        | map(.calls) == [4, 8] and .[0].from_s <= 300e-6 and .[0].to_s > 300e-6
            and .[1].from_s <= 5e-3 and .[1].to_s > 5e-3' dasum_ dasum_ 4 300e-6 5e-3 5e-3
}

@test "total includes profiled callees and self leaves them out" {
    agrees '(row("work_spin") | .calls == 20 and (.total_s | near($own.callees)) and .self_s == .total_s)
        and (row("work_outer") | .calls == 10 and (.total_s | near($own.total))
            and (.self_s | near($own.total - $own.callees)))' 'work_*' work_outer 10 2e-3
}

@test "a callee that is not profiled stays in self" {
    agrees 'row("work_outer") | .self_s | near($own.total)' work_outer work_outer 5 1e-3
}

@test "recursion counts every entry and its time once" {
    agrees 'row("work_recurse") | .calls == 30 and (.total_s | near($own.total)) and (.self_s | near($own.total))' \
        work_recurse work_recurse 3 2e-3
}

@test "a function that leaves by a tail call is counted and timed" {
    objdump --disassemble=work_tail "$CORE/libwork.so" >code
    lacks '\sret' code
    agrees 'row("work_tail") | .calls == 5 and (.total_s | near($own.total))' work_tail work_tail 5 30e-3
    agrees 'row("work_spin").calls == 5 and (row("work_spin").total_s | near($own.total))
        and (row("work_tail") | .calls == 5 and (.total_s | near($own.total)) and .self_s < 0.02 * $own.total)' \
        work_tail,work_spin work_tail 5 30e-3
}

@test "--returns uretprobe and instruction time both kinds of function" {
    for mode in uretprobe instruction; do
        for name in dasum_ work_spin; do
            RETURNS=$mode agrees '.routines[0] | .calls == 20 and (.total_s | near($own.total))' \
                "$name" "$name" 20 1e-3
        done
    done
}

@test "--returns none counts every call, and shows no time as exact" {
    RETURNS=none timed dasum_ dasum_ 20 1e-3
    check 'row("dasum_") | .calls == 20 and .min_s == null and .max_s == null and .total_quality != "exact"'
}

@test "threads that call at once lose nothing" {
    reference_blas
    steps=()
    for count in 1000 2000 3000 4000 5000 6000; do
        steps+=(thread await=go ddot="$count" dscal=100 end)
    done
    profile --exact -- "$PUPPET" "${steps[@]}" write=go join
    calls_are ddot_=21000 dscal_=600
    check '[.processes[0].threads[].routines[] | select(.name == "ddot_").calls] | sort == [range(1000; 7000; 1000)]'
    check '([.processes[0].threads[].routines[].total_s] | add) - ([.routines[].total_s] | add) | fabs < 1e-6'
}

@test "the program's own calls are told apart from those that a library makes" {
    private_libraries "$BLAS" "$LAPACK"
    profile --exact -- "$CORE/layers" lapack "" liblapack.so.3
    check 'row("dgesv_") | .own_calls == 4 and .library_calls == 0'
    check 'row("dgetrf_") | .own_calls == 0 and .library_calls == 4'
    profile --exact -t dgetrs_,dtrsm_ -- "$CORE/layers" lapack "" liblapack.so.3
    check 'row("dgetrs_") | .own_calls == 0 and .library_calls == 4'
}

@test "a call from a profiled function of the program is still the program's own" {
    reference_blas
    profile --exact -t squared_norm,ddot_ -- "$CORE/small"
    check 'row("ddot_") | .own_calls == 13 and .library_calls == 0'
}
