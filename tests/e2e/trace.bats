#!/usr/bin/env bats
# The trace, its timeline, and the rules that need it.
# shellcheck disable=SC2016

load common
load mpi-capture

PATTERNS=(late-sender late-receiver blocked-sender multiple-output wrong-order wait-at-barrier
    wait-at-nxn late-broadcast early-reduce)
SOURCE=$ROOT/tests/programs/trace/waits.c

# trace_waits LIBRARY faulty|mended PATTERN...: a high priority keeps other work from coming between
# the program's readings of the clock and its calls.
trace_waits() {
    use_mpi "$1"
    rm -f board
    profile --exact -g MPI --trace -- nice -n -15 "${MPIRUN[@]}" 4 "$PROGRAMS/trace/$1/waits" "${@:2}"
}

# advise PROFILE...: leaves advice.json, with every finding however small.
advise() {
    "$PEAK" advise --all --format json "$@" >advice.json
    cat advice.json
}

# line_of MARK: of the call below that comment.
line_of() {
    awk -v mark="$1" 'index($0, mark) {print NR + 1}' "$SOURCE"
}

# finds_injected_waits: each pattern that the program printed is found at its lines, within 10%.
finds_injected_waits() {
    local pattern seconds
    [ -s out ]
    while read -r pattern seconds; do
        jq -e --arg rule "$pattern" --argjson wait "$seconds" \
            --argjson site "$(line_of "$pattern: site")" --argjson cause "$(line_of "$pattern: cause")" '
            [.findings[] | select(.rule == $rule and any(.sites[]; .line == $site))]
            | length == 1 and (.[0] | (.lost_s / $wait - 1 | fabs) < 0.1 and (.ranks | length) > 0
                and any(.sites[]; .line == $cause and (.file | endswith("waits.c"))))' advice.json ||
            { echo "$pattern of $seconds s was not found" && false; }
    done <out
}

timeline() {
    "$PEAK" report --format timeline profile.peak >timeline.json
}

@test "each rule finds its wait on Open MPI, and no time is charged twice" {
    trace_waits openmpi faulty "${PATTERNS[@]}"
    [ "$(wc -l <out)" = ${#PATTERNS[@]} ]
    advise profile.peak
    finds_injected_waits
    jq -e '.findings | any(.lost_quality == "exact") and all(.lost_quality != "lower_bound")' advice.json
    check "[.routines[] | select(.name | test(\"Init|Finalize\") | not).total_s] | add * 1.01
        >= $(jq '[.findings[] | select(.lost_quality == "exact").lost_s] | add' advice.json)"
}

@test "every rule is silent once its advice is followed" {
    trace_waits openmpi mended "${PATTERNS[@]}"
    advise profile.peak
    jq -e --args '[.findings[].rule] - $ARGS.positional == [.findings[].rule]' "${PATTERNS[@]}" <advice.json
    run -1 grep -i 'not be tied\|looked for' advice.json
}

@test "waits are found on MPICH, also across nodes whose clocks differ" {
    trace_waits mpich faulty late-sender late-broadcast wait-at-barrier too-many
    advise profile.peak
    finds_injected_waits

    # Matching ends at the last wait, so what was found before it is a lower bound.
    jq -e '[.findings[] | select(.rule == "late-sender")]
        | length > 0 and all(.lost_quality == "lower_bound" and (.evidence | test("waited at least")))' advice.json
    run -1 grep wildcard advice.json
    mkdir rules
    echo 'return { description = "d", needs = "trace", order = 0, detect = function(profile)
        for _, wait in ipairs(profile.waits("wait-at-barrier")) do
            wait.total_s = 1e6 -- first among the findings, whatever the load
            peak.report_wait(profile, wait, "", "a")
        end end }' >rules/first.lua
    for format in text html; do
        "$PEAK" report --format $format --rules rules profile.peak | tr -s ' \n' ' ' |
            grep -c '(measured in part).*more than 256 requests'
    done

    # Ranks 1 and 3 move to a node that started its capture 3 s earlier.
    "$PROGRAMS/trace/second_node" profile.peak 3 moved.peak
    advise moved.peak
    jq -e '.findings | any(.rule == "late-broadcast")' advice.json
    jq -e '[.findings[] | select(.rule == "late-sender").lost_s] | add < $wait * 1.5' \
        --argjson wait "$(awk '$1 == "late-sender" {print $2}' out)" advice.json
}

# The size of the send that each arrow starts at, in the order in which the arrows end.
arrows_lead_from_the_true_sends() {
    profile --exact -g MPI --trace -- "${MPIRUN[@]}" 2 "$PROGRAMS/trace/${MPI##*/}/messages"
    timeline
    jq '.traceEvents as $all | [$all[] | select(.ph == "f")] | sort_by(.ts)[] | .id as $id
        | ($all[] | select(.ph == "s" and .id == $id)) as $start
        | $all[] | select(.ph == "X" and .tid == $start.tid and .ts <= $start.ts and $start.ts <= .ts + .dur)
        | .args.bytes' timeline.json >sizes
    [ "$(wc -l <out)" = 12 ]
    diff out sizes
}

@test "arrows lead from each send to its receive, however it was received" {
    on_both arrows_lead_from_the_true_sends
}

@test "with only some of MPI's routines probed, nothing is matched" {
    use_mpi openmpi
    profile --exact -t MPI_Init,MPI_Send,MPI_Recv --trace -- "${MPIRUN[@]}" 2 "$PROGRAMS/trace/openmpi/messages"
    timeline
    jq -e '.traceEvents | any(.name == "MPI_Send") and all(.ph != "s")' timeline.json
    "$PEAK" advise profile.peak | tr -s ' \n' ' ' | grep 'use -g MPI'
}

# traced_or_counted_as_lost CALLS
traced_or_counted_as_lost() {
    timeline
    check "row(\"ddot_\").calls == $1"
    jq -e --argjson calls "$1" '[.traceEvents[] | if .ph == "X" then 1
        elif .ph == "i" then (.name | capture("^(?<n>[0-9]+) calls not traced").n | tonumber) else 0 end]
        | add == $calls' timeline.json
}

@test "numerical calls are traced, with their callers, and survive merging" {
    private_libraries "$BLAS"
    profile --exact -t ddot_ --trace -- "$PROGRAMS/trace/dots" 1000
    traced_or_counted_as_lost 1000
    jq -e '[.traceEvents[] | select(.ph == "X")] | length == 1000
        and all(.name == "ddot_" and .dur > 0 and (.args.caller | test("dots.c:[0-9]+")))
        and ([.[].ts] | . == sort)' timeline.json

    # Merging renumbers routines and places.
    "$PEAK" report --format timeline "$ROOT/tests/samples/profile-v1.peak" profile.peak |
        jq -e '[.traceEvents[] | select(.ph == "X") | .name + " " + (.args.caller | capture("(?<f>[a-z]+).c:").f)]
            | unique == ["ddot_ dots", "dgemm_ puppet"]'
}

@test "at the size limit the trace ends, and the rest is counted" {
    private_libraries "$BLAS"
    profile --exact -t ddot_ --trace-size 1 -- "$PROGRAMS/trace/dots" 200000
    grep 'reached its limit of 1 MiB' report
    [ "$(zcat <profile.peak | wc -c)" -lt 1200000 ]
    traced_or_counted_as_lost 200000
}

@test "a timeline needs a trace, and a damaged one is refused" {
    private_libraries "$BLAS"
    profile -t ddot_ -- "$PROGRAMS/trace/dots" 10
    run -1 "$PEAK" report --format timeline profile.peak
    [[ $output == *"holds no trace"*"--trace"* ]]

    zcat <"$ROOT/tests/samples/profile-v1.peak" | sed 's/"events":"./"events":"B/' >damaged.peak
    run -1 "$PEAK" report damaged.peak
    [[ $output == *'a trace has no valid "events"'* ]]
}
