# Synthetic loops that measure the time stolen from them.
# shellcheck shell=bash disable=SC2034

# A tool with no budget costs the same from its first moment, so a short run shows it.
PEER_RUN_S=0.6

# stolen SPAN: an expression for the CPU seconds that the profiler took from that span of the run.
stolen() {
    echo "({run.$1_cpu_s} - {run.$1_useful_s} * {bare_ratio})"
}

measure_bare_loop() {
    measure none "$PROGRAMS/loop" "$@"
    set_figure bare_ratio "$(calculate '{run.whole_cpu_s} / {run.whole_useful_s}')"
}

record_truth() {
    record truth "$1" "Stolen, ms" %.0f "1000 * $(stolen whole)"
    record truth "$1" "\`overhead_s\`, ms" %.0f '1000 * {report.overhead_s}'
    record truth "$1" "Reported over stolen" %.2f "{report.overhead_s} / $(stolen whole)"
    record truth "$1" "Worst thread, % of its budget" %.0f \
        "100 * $(stolen worst) / (0.05 + 0.01 * {run.worst_cpu_s})"
}

# compare_loops ROW SECONDS threads|processes WORKERS HOT CALL_NS
compare_loops() {
    local row=$1 seconds=$2 tool length
    shift 2
    PROBES=("$PROGRAMS/libmetered.so:ddot_")
    measure_bare_loop "$@" 1
    for tool in none $(profilers); do
        length=$PEER_RUN_S
        [[ $tool != default ]] || length=$seconds
        measure "$tool" "$PROGRAMS/loop" "$@" "$length"
        record slowdown "$row" "$(title_of "$tool")" %.3f \
            '{run.late_cpu_s} / {run.late_useful_s} / {bare_ratio}'
        [[ $tool != none ]] || continue
        load_findings "$tool" ddot_
        record error "$row" "$(title_of "$tool")" %+.1f '100 * ({found.seconds} / {run.inside_s} - 1)'
        [[ $tool != default ]] || record_truth "$row"
    done
}

# print_loop_tables CORNER
print_loop_tables() {
    print_table slowdown "Slowdown after start-up, by ${1,}" "$1" <<'END'
The loop does nothing but read the time-stamp counter, half of the time inside `ddot_`. Slowdown is
its CPU time over the time in short steps, in the second half of the run, without the system's timer
interrupts, and relative to another run with no profiler. The first column shows the noise. A tool's
own processes are not included.
END
    print_table error "Error in the time of \`ddot_\`, in %, by ${1,}" "$1" <<'END'
Against the routine's own clock in the same run.
END
    print_table truth "Is the reported overhead true, by ${1,}" "$1" <<'END'
peak-bpf with no options, over the whole run. A thread's budget is 50 ms and 1% of its CPU time.
END
}

section_lengths() {
    local round
    for ((round = 0; round < ROUNDS; round++)); do
        compare_loops "10 ns" 2 threads 1 1 10
        compare_loops "1 µs" 2 threads 1 1 1e3
        compare_loops "10 µs" 2 threads 1 1 1e4
        # These calls cost little more than the rate, so the allowance lasts for seconds.
        compare_loops "100 µs" 8 threads 1 1 1e5
        compare_loops "10 ms" 2 threads 1 1 1e7
    done
    print_loop_tables "Call length"
}

section_workers() {
    local round
    for ((round = 0; round < ROUNDS; round++)); do
        compare_loops "8 threads" 2 threads 8 8 1e3
        compare_loops "64 threads" 5 threads 64 64 1e3
        # Each process has an allowance of its own to spend first.
        compare_loops "64 processes" 8 processes 64 64 1e3
        compare_loops "64 processes, one hot" 5 processes 64 1 1e3
    done
    print_loop_tables "Callers of a 1 µs routine"
}
