# Real programs.
# shellcheck shell=bash disable=SC2034

WORKLOADS=$ROOT/tests/workloads

# Sets PROBES to the numerical routines in the workload's .counts file, wherever they are defined.
choose_probes() {
    local library libraries=("$LIBDIR"/blas/libblas.so.3 "$LIBDIR"/lapack/liblapack.so.3)
    if grep -q '^# needs:.*openblas' "$WORKLOADS/$1"; then
        libraries=("$LIBDIR"/lib{blas.so.3,lapack.so.3,fftw3.so.3,scalapack-openmpi.so.2.2})
    fi
    mapfile -t PROBES < <(for library in "${libraries[@]}"; do
        nm -D --defined-only "$library" | awk -v library="$(realpath "$library")" '
            NR == FNR { wanted[$1]; next } $3 in wanted { print library ":" $3 }' "$WORKLOADS/$1.counts" -
    done)
    set_figure expected_calls "$(awk '!/^mpi_/ {sum += $2} END {print sum}' "$WORKLOADS/$1.counts")"
}

# What the kernel's counts of program runs are worth, as time stolen from the synthetic loop.
price_traps_and_ticks() {
    measure_bare_loop threads 1 1 1e3 1
    PROBES=("$PROGRAMS/libmetered.so:ddot_")
    measure exact "$PROGRAMS/loop" threads 1 1 1e3 0.5
    set_figure trap_s "$(calculate "$(stolen whole) / (2 * {run.calls})")"
    measure observed "$PROGRAMS/loop" threads 1 1 1e3 3
    load_timeline late "$(calculate '({run.began} + {run.ended}) / 2')" "$(calculate '{run.ended}')"
    set_figure tick_s "$(calculate "($(stolen late) - {late.traps} * {trap_s}) / {late.ticks}")"
    record prices "µs" "A trap" %.2f '{trap_s} * 1e6'
    record prices "µs" "A sample" %.1f '{tick_s} * 1e6'
}

record_steady_cost() {
    local row=$1 cpu='({run.user_s} + {run.system_s})'
    local whole='({whole.traps} * {trap_s} + {whole.ticks} * {tick_s})'
    local late='({late.traps} * {trap_s} + {late.ticks} * {tick_s})'
    load_timeline whole "$(calculate '{run.began}')" "$(calculate '{run.ended}')"
    load_timeline late "$(calculate '({run.began} + {run.ended}) / 2')" "$(calculate '{run.ended}')"
    record steady "$row" "Slowdown in the second half" %.3f "1 + $late / ($cpu / 2 - $late)"
    record steady "$row" "Whole cost, ms" %.0f "1000 * $whole"
    record steady "$row" "\`overhead_s\`, ms" %.0f '1000 * {report.overhead_s}'
    record steady "$row" "Reported over counted" %.2f "{report.overhead_s} / $whole"
    record steady "$row" "Start delay, s" %.2f '{report.delay_s}'
}

record_fft_share() {
    local row
    row=$(title_of "$1")
    load_findings "$1" dfftw_execute_dft_
    record fft "$row" "The tool, s" %.2f '{found.seconds}'
    record fft "$row" "The program, s" %.2f '{run.fftw_s}'
    record fft "$row" "The program unprofiled, s" %.2f '{bare_fftw_s}'
    record fft "$row" "Tool less program, points of the run" %+.1f \
        '100 * ({found.seconds} - {run.fftw_s}) / {run.espresso_s}'
}

compare_workload() {
    local name=$1 tool command=(/bin/bash "$HERE/job" "$WORKLOADS/$1")
    choose_probes "$name"
    measure none "${command[@]}"
    set_figure bare_s "$(calculate '{run.ended} - {run.began}')"
    record wall "$name" "no profiler, s" %.2f '{bare_s}'
    [[ ${FIGURES[run]} == succeeded ]] || return 0
    [[ $name != qe-scf ]] || set_figure bare_fftw_s "$(calculate '{run.fftw_s}')"
    cp result expected-result
    for tool in $(profilers); do
        measure "${tool/default/observed}" "${command[@]}"
        if [[ ${FIGURES[run]} == succeeded ]] && ! cmp -s result expected-result; then
            echo "the result was: $(<result)" >messages
            note_failure "$tool" "$name"
            forget_figures run "wrong result"
        fi
        record wall "$name" "$(title_of "$tool")" %.2f '({run.ended} - {run.began}) / {bare_s}'
        [[ $tool != perf ]] || continue
        load_findings "$tool" "$(probed_routines)"
        record counted "$name" "$(title_of "$tool")" %.0f '100 * {found.calls} / {expected_calls}'
        [[ $tool != default ]] || record_steady_cost "$name"
        [[ $name != qe-scf ]] || record_fft_share "$tool"
    done
}

# section_workloads [NAME...]
section_workloads() {
    local round name
    (($#)) || set -- "$WORKLOADS"/*.counts
    for ((round = 0; round < ROUNDS; round++)); do
        price_traps_and_ticks
        for name; do
            compare_workload "$(basename "$name" .counts)"
        done
    done
    print_table wall "Real programs: slowdown by the wall clock" Workload <<'END'
peak-bpf with no options probes all default groups, and its start delay is included. The other
tracers time the numerical routines in the workload's `.counts` file, and the time that bpftrace takes
to attach and leave is not included. The wall clock is too noisy to show a few percent.
END
    print_table counted "Real programs: calls counted, in %" Workload <<'END'
Of those in the `.counts` file. peak-bpf with no options stops counting a routine while it is shed.
END
    print_table steady "Real programs: the cost of peak-bpf with no options" Workload <<'END'
The kernel counts the runs of the profiler's BPF programs, and each trap and sample is priced as
below. That leaves out the caches that a trap disturbs, and the extra cost of a single-stepped site,
such as the return instructions that are probed where a program has its own `xerbla_`.
These runs last seconds, so a thread may still be spending its 50 ms in the second half.
END
    print_table prices "Prices, measured on the synthetic loop" Unit </dev/null
    grep -q '^fft' records || return 0
    print_table fft "Time in FFTs in qe-scf" Tool <<'END'
`dfftw_execute_dft_` against the program's own `fftw` timer in the same run. That timer includes
some copying, and any probes' time. perf names no routine there.
END
}
