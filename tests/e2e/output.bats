#!/usr/bin/env bats
# Reports and saved profiles.
# shellcheck disable=SC2016

load common
load core

CSV_HEADER=function,count,per_thread,per_rank,call_max_s,call_min_s,total_s,exclusive_s,thread_max_s,thread_min_s,overhead_s,dropped_calls,dropped_threads

two_processes() {
    reference_blas
    profile --exact "$@" -- "$PUPPET" fork ddot=10 end thread ddot=30 end ddot=61 dgemm=2 join
}

@test "the text report is sorted by time, names the libraries and the cost, and fits 80 columns" {
    reference_blas
    profile --exact --all -t 'work_*,dasum_' -- sh -c \
        '"$0" work_spin 2 1e-3; "$0" dasum_ 1 0.2; "$0" work_recurse 1 3e-3' "$CORE/stopwatch"
    same "$(jq -r '.routines | sort_by(-.total_s)[].name' profile.json)" \
        "$(tail -n +4 report | grep -owE 'dasum_|work_spin|work_recurse' | awk '!seen[$0]++')"
    grep -F libwork.so report
    grep -i outside report
    grep -iE 'cost|overhead' report
    [ "$(LC_ALL=C.UTF-8 wc -L <report)" -le 80 ]
}

@test "the text report gives the min, mean and max over processes" {
    reference_blas
    profile --exact -t dasum_ -- sh -c 'for s in 0.01 0.03 0.08; do "$0" dasum_ 1 $s; done' "$CORE/stopwatch"
    shown=$(sed -n '/^Over 3 processes/,$p' report | awk '$1 == "dasum_" {
        for (i = 2; i <= 6; i += 2) print $i / ($(i + 1) == "ms" ? 1000 : 1); exit}' | jq -sc)
    check "[.processes[].routines[].total_s] | [[min, add / 3, max], $shown] | transpose
        | all(.[1] / .[0] - 1 | fabs < 0.01)"
}

@test "long names, many routines and several processes still fit 80 columns" {
    private_libraries "$BLAS" "$LAPACK" "$LIBDIR/liblapacke.so.3"
    profile --exact --all -g blas,lapack -t 'solver::*,misspelt_name' -- sh -c \
        '"$0/overloads"; for i in 1 2; do "$0/layers" lapacke "" liblapacke.so.3; done' "$CORE"
    "$PEAK" report --all profile.peak >printed
    grep -w LAPACKE_dgeqrf printed
    [ "$(LC_ALL=C.UTF-8 wc -L <printed)" -le 80 ]
}

@test "CSV has PEAK's columns, with the same figures as JSON" {
    two_processes --format csv
    same "$CSV_HEADER" "$(head -n 1 report | cut -d, -f1-13)"
    "$PEAK" report --format csv profile.peak >saved.csv
    cmp saved.csv report
    check "$(mlr --icsv --ojson filter '$function == "ddot_"' report) as [\$csv] | row(\"ddot_\")
        | \$csv.count == 101 and \$csv.per_thread == 34 and \$csv.per_rank == 50.5
        and \$csv.dropped_calls == 0 and (.total_s - \$csv.total_s | fabs) < 1e-6"
}

@test "a name with a comma stays one CSV field" {
    profile --exact --format csv -t 'solver::step(double, int)' -- "$CORE/overloads"
    same '[["solver::step(double, int)",3]]' "$(mlr --icsv --ojson cat report | jq -c 'map([.function, .count])')"
}

@test "JSON has the documented fields, and the saved profile gives the same" {
    two_processes --format json
    cmp report profile.json
    check '.wall_s > 0 and .overhead_s > 0'
    check 'all(.routines[], .processes[].routines[], .processes[].threads[].routines[];
        (.name, .library | type == "string") and (.complete | type == "boolean")
        and ([.calls, .total_s, .self_s, .min_s, .max_s] | all(type == "number"))
        and .min_s <= .max_s and .self_s <= .total_s)'
    check 'all(.processes[]; .pid > 0 and .comm == "puppet" and has("rank") and .rank == null and has("job"))'
    check '[.processes[] | row("ddot_").calls] | sort == [10, 91]'
}

@test "-o replaces the old file in one step, and leaves nothing beside it" {
    reference_blas
    mkdir saved
    echo old >saved/profile
    ln saved/profile link
    "$PEAK" --exact -o saved/profile -- sh -c '"$0" ddot=3; cat saved/profile' "$PUPPET" >out
    same old "$(cat out)"
    same old "$(cat link)"
    same profile "$(ls -A saved)"
    "$PEAK" report --format json saved/profile >profile.json
    calls_are ddot_=3
}

@test "report merges profiles" {
    two_processes
    mv profile.peak first.peak
    mv profile.json first.json
    profile --exact -- "$PUPPET" ddot=1000 dscal=4
    total=$(jq -s '[.[].routines[] | select(.name == "ddot_").total_s] | add' first.json profile.json)
    "$PEAK" report --format json first.peak profile.peak >profile.json
    calls_are ddot_=1101 dgemm_=2 dscal_=4
    check "(.processes | length) == 3 and (row(\"ddot_\").total_s - $total | fabs) < 1e-8"
}

@test "--help shows every command and option, with examples, in 80 columns" {
    "$PEAK" --help >usage 2>messages
    [ ! -s messages ]
    local commands=(top monitor report diff advise scale list doctor)
    for word in "${commands[@]}" -a --cgroup --trace --target --group --target-file --cost --overhead --exact --returns \
        --duration --output --format PEAK_TARGET PEAK_COST; do
        grep -qwe "$word" usage
    done
    grep 'sudo .*peak-bpf' usage
    for word in "${commands[@]}"; do
        "$PEAK" "$word" --help | tee -a usage | grep "^Usage: peak-bpf $word"
    done
    [ "$(wc -L <usage)" -le 80 ]
}

@test "with no options, the demo's long calls are exact and its tiny ones estimated" {
    private_libraries "$BLAS" "$LAPACK" "$LIBDIR/libfftw3.so.3"
    profile -- "$BUILD/demo"
    for name in dgemm_ dposv_ fftw_execute; do
        check "row(\"$name\") | .complete and .own_calls == $(awk -v name="$name" '$5 == name {print $2}' out)"
    done
    check 'row("ddot_") | (.complete | not) and .total_quality == "estimate"'
}
