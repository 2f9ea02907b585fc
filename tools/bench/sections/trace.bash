# Matching a large trace and advising on it.
# shellcheck shell=bash

TRACE_EVENTS=${TRACE_EVENTS:-10000000}

# advise_on_trace EVENTS: leaves the figures in trace.EVENTS, unless it fails or finds no wait.
advise_on_trace() {
    "$PROGRAMS/big_trace" "$1" trace.peak
    if ! "$PROGRAMS/observe" trace.timeline "$PEAK" advise trace.peak >trace.advice ||
        ! grep -q 'wait-at-nxn' trace.advice; then
        touch own-failure
        return
    fi
    awk -v file="$(stat -c %s trace.peak)" '$4 > cpu {cpu = $4} $6 > bytes {bytes = $6}
        END {printf "cpu_s %f\nbytes %.0f\nfile %d\n", cpu, bytes, file}' trace.timeline >"trace.$1"
}

section_trace() {
    local most=$TRACE_EVENTS count
    [[ $most =~ ^[1-9][0-9]{5,7}$ ]] || die "TRACE_EVENTS is '$most'; give a number from 100000 to 99999999"

    for count in $((most / 8)) $((most / 4)) $((most / 2)) "$most"; do
        advise_on_trace "$count"
        forget_figures traced
        [[ ! -f trace.$count ]] || load_figures traced "trace.$count"
        ((count != most / 8)) || set_figure event_s "$(calculate "{traced.cpu_s} / $count")"
        record trace "$count" "CPU time, s" %.1f '{traced.cpu_s}'
        record trace "$count" "Time per event, as a ratio" %.2f "{traced.cpu_s} / $count / {event_s}"
        record trace "$count" "Peak memory, MiB" %.0f '{traced.bytes} / 1048576'
        record trace "$count" "File, bytes per event" %.1f "{traced.file} / $count"
    done
    print_table trace "Advising on a trace" "Events" <<'END'
A generated halo exchange with a reduction, by 64 ranks on 4 nodes whose clocks differ. The time covers
loading, matching, fitting the clocks and every rule; the aim is 10 million events in 30 s and 2 GiB.
The ratio is to the fewest events, and stays at 1 if time is linear. `TRACE_EVENTS` sets the largest size.
END
}
