#!/usr/bin/env bats
# Saved profiles and JSON reports, against the schemas in docs/.

load common
load core
load node
load monitor
load mpi-capture

# conforms SCHEMA FILE...
conforms() {
    /usr/bin/python3 -c 'import jsonschema' || skip "needs python3-jsonschema"
    local files=("${@:2}")
    /usr/bin/python3 -m jsonschema --error-format $'{file_name}: {error.json_path}: {error.message}\n' \
        "${files[@]/#/--instance=}" "$ROOT/docs/$1.schema.json"
}

# valid NAME.peak...: each and its report conform. Leaves NAME.lines and NAME.json.
valid() {
    local names=("${@%.peak}") name
    for name in "${names[@]}"; do
        zcat <"$name.peak" | jq -s . >"$name.lines"
        "$PEAK" report --format json "$name.peak" >"$name.json"
    done
    conforms profile "${names[@]/%/.lines}"
    conforms report "${names[@]/%/.json}"
}

# holds NAME TYPE...: that profile has records of each type.
holds() {
    jq -e '$ARGS.positional - map(.type) == []' "$1.lines" --args "${@:2}"
}

@test "a run with sizes and threads, one that sheds, an attached one, and their sum" {
    reference_blas
    "$PEAK" --exact -o sizes.peak -- "$PUPPET" dgemm=3 thread dscal=2 end join
    "$PEAK" -t ddot_ -o shed.peak -- "$PUPPET" hammer=ddot_
    cp "$PUPPET" $'not\xffutf8'
    PUPPET=./$'not\xffutf8' puppet ddot=5
    attach --cost 10 --returns none -p "$JOB"
    release
    "$PEAK" report -o sum.peak sizes.peak shed.peak profile.peak
    valid sizes.peak shed.peak profile.peak sum.peak
    holds sum run library routine place process thread tally shape call_site gap mapped_library
    jq -e 'any(.[].comm | objects; .base64)' profile.lines
}

@test "MPI with a region and a trace, alone and merged with the samples" {
    use_mpi openmpi
    profile --exact -g MPI --trace -- "${MPIRUN[@]}" 2 "$TRAFFIC" open=0 ring=2 close=0 collectives=1
    cp "$ROOT"/tests/samples/*.peak .
    "$PEAK" report -o sum.peak ./*.peak
    valid ./*.peak
    holds profile region mpi_entry mpi_pair mpi_region trace_site trace
    check '[.mpi | .regions, .pairs, .sizes | length] | min > 0'
}

@test "a whole node, and the monitor's file of a job" {
    prepare_node
    start_monitor -g BLAS --job-dir jobs
    attach -a -g BLAS --cgroup "$CGROUP"
    run_job 7 1234 dgemm=2
    kill -INT "$PROFILER"
    collect
    eventually compgen -G 'jobs/7@*.peak'
    stop_monitor
    cp jobs/7@*.peak job.peak
    valid profile.peak job.peak
    check 'any(.processes[]; .job == "7" and .uid == 1234)'
}

@test "a field that the schema lacks is refused, in any object" {
    cp "$ROOT/tests/samples/profile-v1.peak" sample.peak
    valid sample.peak
    jq 'map(.novel = 1)' sample.lines >novel.lines
    run -1 conforms profile novel.lines
    same "$(jq length sample.lines)" "$(grep -c "'novel' was unexpected" <<<"$output")"

    # A shape's sizes may have any names, but only numbers.
    jq 'walk(if type == "object" then .novel = "text" else . end)' sample.json >novel.json
    run -1 conforms report novel.json
    same "$(jq '[.. | objects] | length' sample.json)" "$(grep -c novel <<<"${output//novel.json/}")"
}

@test "every field is described, in place or where it points" {
    # shellcheck disable=SC2016
    local filter='. as $schema
        | def described: .description // .const // (.items | objects | described)
            // (.["$ref"] | strings | split("/")[1:] as $path | $schema | getpath($path) | described)
            // false;
        ., .["$defs"][] | .properties // {} | del(.type) | to_entries[]
        | select(.value | described | not).key'
    run -0 jq -r "$filter" "$ROOT"/docs/{profile,report}.schema.json
    same "" "$output"
}
