# Runs a command under each tool, and reads what the tool found.
# shellcheck shell=bash

# What a tool that must be told is to time, each as LIBRARY:ROUTINE. Sections set it.
PROBES=()
# Not a multiple of 50, or the loop would take perf's interrupts for the system's timer.
PERF_HZ=3989
TIME_LIMIT_S=180

# Each prints the names of tools.
profilers() {
    echo default exact "${PEERS[@]}"
}

tracers() {
    profilers | sed 's/^default //; s/ perf//'
}

title_of() {
    case $1 in
    none) echo "no profiler" ;;
    default | observed) echo peak-bpf ;;
    exact) echo "peak-bpf --exact" ;;
    perf) echo "perf record" ;;
    *) echo "$1" ;;
    esac
}

probed_routines() {
    printf '%s\n' "${PROBES[@]##*:}" | sort -u | paste -sd,
}

bpftrace_program() {
    local probe routine
    for probe in "${PROBES[@]}"; do
        routine=${probe##*:}
        echo "uprobe:$probe { @calls[\"$routine\"] = count(); @start[tid, \"$routine\"] = nsecs; }"
        echo "uretprobe:$probe /@start[tid, \"$routine\"]/ {
            @ns[\"$routine\"] = sum(nsecs - @start[tid, \"$routine\"]);
            delete(@start[tid, \"$routine\"]); }"
    done
}

# Each sets PREFIX to the words that go before the command.
prefix_none() {
    PREFIX=()
}

prefix_default() {
    PREFIX=("$PEAK" -o profile.peak --)
}

prefix_observed() {
    PREFIX=("$PROGRAMS/observe" timeline "$PEAK" -o profile.peak --)
}

prefix_exact() {
    PREFIX=("$PEAK" -o profile.peak --exact -t "$(probed_routines)" --)
}

# bpftrace splits its command at spaces, so the command goes through a file.
prefix_bpftrace() {
    bpftrace_program >program.bt
    printf '%q ' "$@" >command.bash
    echo '|| touch command-failed' >>command.bash
    PREFIX=(bash -c 'exec bpftrace -o bpftrace.out -c "/bin/bash command.bash" program.bt' --)
}

prefix_uftrace() {
    local probe library
    PREFIX=(uftrace record --force --no-libcall --no-event -d "$PWD/uftrace.data")
    for probe in "${PROBES[@]}"; do
        library=$(basename "${probe%:*}")
        PREFIX+=(-P "^${probe##*:}\$@${library%%.so*}")
    done
}

prefix_perf() {
    PREFIX=(perf record --quiet --no-buildid-cache -e cpu-clock -F "$PERF_HZ" -o perf.data --)
}

# measure TOOL COMMAND...: what the command prints becomes the figures run.*.
measure() {
    local tool=$1
    shift
    rm -rf profile.peak bpftrace.out uftrace.data perf.data command-failed
    if [[ " ${PEERS[*]} " == *" $tool "* ]] && ! command -v "$tool" >/dev/null; then
        forget_figures run "not installed"
        return
    fi
    forget_figures run
    "prefix_$tool" "$@"
    if timeout --foreground -k 5 "$TIME_LIMIT_S" "${PREFIX[@]}" "$@" </dev/null >out 2>messages &&
        [[ ! -e command-failed ]]; then
        load_figures run out
        set_figure run succeeded
    else
        note_failure "$tool" "$*"
    fi
}

# note_failure TOOL WHAT
note_failure() {
    echo "bench: $(title_of "$1") failed on $2" >&2
    tail -n 3 messages >&2
    [[ " ${PEERS[*]} " == *" $1 "* ]] || touch own-failure
}

# Each prints lines of "routine calls seconds".
rows_of_peak() {
    jq -r '.routines[] | "\(.name) \(.calls) \(.total_s // 0)"' profile.json
}

rows_of_bpftrace() {
    awk -F'[][]|: ' '$1 == "@calls" {print $2, $4, 0} $1 == "@ns" {print $2, 0, $4 / 1e9}' bpftrace.out
}

rows_of_uftrace() {
    uftrace report -d uftrace.data --no-pager -f total,call | awk '
        BEGIN { unit["ns"] = 1e-9; unit["us"] = 1e-6; unit["ms"] = 1e-3; unit["s"] = 1; unit["m"] = 60 }
        $2 in unit { print $4, $3, $1 * unit[$2] }'
}

# Flat, as perf shows it by default. Its shares are scaled by the threads' time, as the others' are.
rows_of_perf() {
    perf report -i perf.data --stdio --sort symbol 2>/dev/null |
        awk -v whole="${FIGURES[run.whole_wall_s]}" '$1 ~ /%$/ { print $3, 0, $1 / 100 * whole }'
}

# load_report: peak-bpf's account of its own cost becomes the figures report.*.
load_report() {
    forget_figures report
    "$PEAK" report --format json profile.peak >profile.json 2>/dev/null || return 0
    jq -r '{overhead_s} + (.runs[0] | . + .costs) | to_entries[] | select(.value | type == "number")
        | "\(.key) \(.value)"' profile.json >figures
    load_figures report figures
}

# load_findings TOOL ROUTINE,...: their sums become the figures found.calls and found.seconds.
load_findings() {
    local reader=$1
    forget_figures report
    forget_figures found "${FIGURES[run]}"
    [[ ${FIGURES[run]} == succeeded ]] || return 0
    forget_figures found
    if [[ " ${PEERS[*]} " != *" $1 "* ]]; then
        reader=peak
        load_report
    fi
    "rows_of_$reader" >rows 2>/dev/null || return 0
    awk -v names=",$2," 'index(names, "," $1 ",") { calls += $2; seconds += $3 }
        END { printf "calls %.0f\nseconds %f\n", calls, seconds }' rows >figures
    load_figures found figures
}
