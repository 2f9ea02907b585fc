# The costs that do not come from calls, and how soon shedding takes effect.
# shellcheck shell=bash disable=SC2034

EXECS=20
MIB=1048576
OUTSIDE="from outside"
OWN="in the report"

# Enough to show how a tool's time grows; all the default groups would take bpftrace minutes.
TEN_ROUTINES=(ddot_ daxpy_ dscal_ dcopy_ dnrm2_ dgemv_ dger_ dgemm_ dsyrk_ dtrsm_)

# Sets IDLE to the pid of a waiting process that maps a library of every default group.
start_idle() {
    local line
    exec {line}< <(exec "$PROGRAMS/idle" wait)
    IDLE=$!
    read -r -u "$line" _
    exec {line}<&-
}

# arm SIGN COMMAND...: starts a profiler, and waits for a line of its output that begins with SIGN.
arm() {
    local sign=$1 began=$EPOCHREALTIME line
    shift
    set_figure arm_s failed
    rm -f profile.peak
    exec {PROFILER_OUTPUT}< <(exec env --default-signal=INT "$@" 2>&1)
    PROFILER=$!
    while read -r -t "$TIME_LIMIT_S" -u "$PROFILER_OUTPUT" line; do
        echo "$line" >messages
        if [[ $line == "$sign"* ]]; then
            set_figure arm_s "$(calculate "$EPOCHREALTIME - $began")"
            return
        fi
    done
}

leave() {
    local began=$EPOCHREALTIME
    set_figure leave_s failed
    kill -INT "$PROFILER" 2>/dev/null || true
    cat <&"$PROFILER_OUTPUT" >>messages
    if wait "$PROFILER" && [[ ${FIGURES[arm_s]} != failed ]]; then
        set_figure leave_s "$(calculate "$EPOCHREALTIME - $began")"
    else
        note_failure "$1" "an idle process"
    fi
    exec {PROFILER_OUTPUT}<&-
}

# time_execs FIGURE
time_execs() {
    local i began=$EPOCHREALTIME
    for ((i = 0; i < EXECS; i++)); do
        "$PROGRAMS/idle" >/dev/null
    done
    set_figure "$1" "$(calculate "($EPOCHREALTIME - $began) / $EXECS")"
}

copied_code_bytes() {
    awk '/^[0-9a-f]+-/ { code = $2 ~ /x/ && $6 ~ /^\// }
        code && $1 == "Anonymous:" { sum += $2 * 1024 } END { print sum + 0 }' "/proc/$IDLE/smaps"
}

measure_attach() {
    time_execs bare_exec_s
    arm "peak-bpf: profiling" "$PEAK" -o profile.peak -p "$IDLE"
    set_figure copied_bytes "$(copied_code_bytes)"
    time_execs exec_s
    leave default
    load_report
    record fixed "Arming, s" "$OUTSIDE" %.3f '{arm_s}'
    record fixed "Arming, s" "$OWN" %.3f '{report.arm_s}'
    record fixed "Leaving, s" "$OUTSIDE" %.3f '{leave_s}'
    record fixed "Leaving, s" "$OWN" %.3f '{report.leave_s}'
    record fixed "Probes" "$OWN" %d '{report.probes}'
    record fixed "Added to each exec, ms" "$OUTSIDE" %.1f '({exec_s} - {bare_exec_s}) * 1000'
    record fixed "Added to each exec, ms" "$OWN" %.1f '{report.exec_s} * 1000'
    record fixed "Code copied for each process, MiB" "$OUTSIDE" %.1f "{copied_bytes} / $MIB"
    record fixed "Code copied for each process, MiB" "$OWN" %.1f "{report.copied_bytes} / $MIB"
}

# time_start TOOL FIGURE: from the moment that the command is given until it reaches main.
time_start() {
    local began=$EPOCHREALTIME
    measure "$1" "$PROGRAMS/idle"
    set_figure "$2" "$(calculate "{run.began} - $began")"
}

measure_start_delay() {
    time_start none bare_start_s
    time_start default start_s
    load_report
    record fixed "Delay of a command's start, s" "$OUTSIDE" %.3f '{start_s} - {bare_start_s}'
    record fixed "Delay of a command's start, s" "$OWN" %.3f '{report.delay_s}'
}

# Shed calls are the loader's most work: it reads every sample, and tries the probes again.
measure_loader() {
    measure observed env LD_PRELOAD="$(idle_libraries)" "$PROGRAMS/loop" threads 1 1 1000 4
    # The span ends early, or its last reading would take in part of the leaving.
    load_timeline late "$(calculate '{run.began} + 1')" "$(calculate '{run.ended} - 0.2')"
    record fixed "Profiler's peak resident memory, MiB" "$OUTSIDE" %.1f "{late.resident_bytes} / $MIB"
    record fixed "BPF maps, MiB" "$OUTSIDE" %.1f "{late.map_bytes} / $MIB"
    record fixed "Profiler's CPU after start-up, % of a core" "$OUTSIDE" %.2f \
        '100 * {late.cpu_s} / {late.wall_s}'
    load_report
    load_timeline whole 0 "$EPOCHREALTIME"
    record fixed "Profiler's CPU in that whole run, s" "$OUTSIDE" %.3f '{whole.cpu_s}'
    record fixed "Profiler's CPU in that whole run, s" "$OWN" %.3f '{report.loader_cpu_s}'
}

# The loop's own library comes first, so that its ddot_ is the one called.
idle_libraries() {
    echo "$PROGRAMS/libmetered.so libblas.so.3 liblapack.so.3 libfftw3.so.3 libscalapack-openmpi.so.2.2"
}

record_ten() {
    record ten "$(title_of "$1")" "Arming, s" %.3f '{arm_s}'
    record ten "$(title_of "$1")" "Leaving, s" %.3f '{leave_s}'
    record ten "$(title_of "$1")" "Peak resident memory, MiB" %.1f '{resident_kib} / 1024'
}

# arm_and_leave TOOL SIGN COMMAND...
arm_and_leave() {
    arm "${@:2}"
    set_figure resident_kib "$(awk '/^VmHWM/ {print $2}' "/proc/$PROFILER/status" 2>/dev/null)"
    leave "$1"
    record_ten "$1"
}

measure_ten_routines() {
    PROBES=("${TEN_ROUTINES[@]/#/$LIBDIR/libblas.so.3:}")
    arm_and_leave default "peak-bpf: profiling" "$PEAK" -t "$(probed_routines)" -p "$IDLE"
    [[ " ${PEERS[*]} " == *" bpftrace "* ]] || return 0
    if command -v bpftrace >/dev/null; then
        # bpftrace says nothing when it is ready, but it attaches the first probe last.
        echo 'interval:ms:10 /!@armed/ { @armed = 1; print("armed"); }' >program.bt
        bpftrace_program >>program.bt
        arm_and_leave bpftrace armed bpftrace -B line -p "$IDLE" program.bt
    else
        FIGURES+=([arm_s]="not installed" [leave_s]="not installed" [resident_kib]="not installed")
        record_ten bpftrace
    fi
}

section_fixed() {
    local round
    start_idle
    for ((round = 0; round < 2 * ROUNDS; round++)); do
        measure_attach
        measure_start_delay
        measure_loader
        measure_ten_routines
    done
    kill "$IDLE"
    print_table fixed "Fixed costs, with all default groups" Cost <<'END'
One process that maps BLAS, LAPACK, FFTW and ScaLAPACK. From outside, arming lasts from the command
to the line "profiling", and leaving from Ctrl-C to the exit. Copied code is from the process's
`smaps`, and the maps' size from their `fdinfo`. The profiler's figures are for a loop of shed calls.
END
    print_table ten "Attaching to ten BLAS routines" Tool <<'END'
uftrace cannot attach to a running process.
END
}

section_stop() {
    local round threads
    for ((round = 0; round < 3 * ROUNDS; round++)); do
        for threads in 1 $((CORES > 1 ? CORES : 2)) $((4 * CORES)); do
            measure default "$PROGRAMS/burst" "$threads"
            load_report
            set_figure price_s "$(jq '.routines[0] | .overhead_s / .calls' profile.json)"
            set_figure excess_s "$(calculate '{run.calls} * {price_s} - {run.budget_s}')"
            record stop "$threads" "Traps go on for, ms" %.1f \
                '1000 * {run.cpu_s} * {excess_s} / ({excess_s} + {run.budget_s})'
            record stop "$threads" "Calls in that time" %.0f '{excess_s} / {price_s}'
        done
    done
    print_table stop "From the end of the budget to the last trap" "Busy threads" <<'END'
One thread calls `ddot_` until it sees the breakpoint leave its own code. The calls that it made
beyond those the budget pays for, at the price that the profiler charged for one, give the delay, in the
thread's own CPU time.
END
}
