# The cost of one timed call.
# shellcheck shell=bash disable=SC2034

CALLS=100000

library_of() {
    case $1 in
    fftw*) echo "$LIBDIR/libfftw3.so.3" ;;
    *) echo "$LIBDIR/libblas.so.3" ;;
    esac
}

# compare_calls ROW ROUTINE threads|processes WORKERS
compare_calls() {
    local row=$1 routine=$2 tool
    local command=("$PROGRAMS/calls" "$routine" "$3" "$4" "$CALLS")
    PROBES=("$(library_of "$routine"):$routine")
    measure none "${command[@]}"
    set_figure bare_ns "$(calculate '{run.call_ns}')"
    record cost "$row" "empty pair" %.2f '{run.pair_ns} / 1000'
    for tool in $(tracers); do
        measure "$tool" "${command[@]}"
        load_findings "$tool" "$routine"
        # A tool that lost calls did less work, so its cost would flatter it.
        [[ $(calculate '({found.calls} < 0.99 * {run.calls})') != 1 ]] || forget_figures run "lost calls"
        record cost "$row" "$(title_of "$tool")" %.2f '({run.call_ns} - {bare_ns}) / 1000'
        record ratio "$row" "$(title_of "$tool")" %.2f '({run.call_ns} - {bare_ns}) / {run.pair_ns}'
    done
}

section_calls() {
    local round routine
    for ((round = 0; round < 2 * ROUNDS; round++)); do
        for routine in ddot_ dgemm_ fftw_execute_dft; do
            compare_calls "\`$routine\`" "$routine" threads 1
        done
    done
    print_table ratio "Cost of a timed call, in empty pairs" Routine <<'END'
The CPU time that the tool adds to a tiny call, over that of an empty uprobe and uretprobe at an
instruction that the kernel emulates. One process makes both kinds of call, in turns of 250.
END
    print_table cost "Cost of a timed call, in µs" Routine <<'END'
The same runs. uftrace patches the routine inside the process, so it pays for no trap.
END
}

section_scaling() {
    local round kind workers
    for ((round = 0; round < ROUNDS; round++)); do
        compare_calls "1 thread" ddot_ threads 1
        for kind in threads processes; do
            for workers in 2 8 64; do
                compare_calls "$workers $kind" ddot_ "$kind" "$workers"
            done
        done
    done
    print_table cost "Cost of a timed \`ddot_\` with many callers, in µs" Callers <<'END'
CPU time per call, summed over the callers. No more of them run at once than there are cores.
END
    print_table ratio "Cost of a timed \`ddot_\` with many callers, in empty pairs" Callers <<'END'
The empty pair is measured in the same threads and processes.
END
}
