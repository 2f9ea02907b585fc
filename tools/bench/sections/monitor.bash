# The monitor, with its default settings and all its outputs, on a busy node and on an idle one.
# shellcheck shell=bash

SOAK_SECONDS=${SOAK_SECONDS:-600}
CROWD_JOBS=8
CROWD_PER_JOB=32
CROWD_RATE=20
SCRAPES=40

# start_below PATH COMMAND...: in the background, in that cgroup below the benchmark's own.
start_below() {
    mkdir -p "$NODE_CGROUP/$1"
    (echo "$BASHPID" >"$NODE_CGROUP/$1/cgroup.procs" && exec "${@:2}") &
}

# empty_cgroups DIRECTORY
empty_cgroups() {
    find "$1" -name cgroup.procs -exec xargs -r -a {} kill -KILL \; 2>/dev/null || true
}

remove_node_cgroup() {
    while [[ -d $NODE_CGROUP ]]; do
        empty_cgroups "$NODE_CGROUP"
        find "$NODE_CGROUP" -depth -type d -delete 2>/dev/null || sleep 0.1
    done
}

start_node_monitor() {
    mkdir -p "$NODE_CGROUP/node"
    : >messages
    start_below monitor "$PEAK" monitor --cgroup "$NODE_CGROUP/node" --listen 127.0.0.1:0 \
        --textfile peak.prom --job-dir jobs 2>messages
    NODE_MONITOR=$!
    until METRICS_URL=$(grep -o 'http://[^;]*' messages); do
        kill -0 "$NODE_MONITOR" 2>/dev/null || die "the monitor did not start: $(<messages)"
        sleep 0.1
    done
}

# look_at_monitor PREFIX: at all its processes.
look_at_monitor() {
    local pid
    {
        echo "now $EPOCHREALTIME"
        awk '$1 == "usage_usec" {printf "cpu_s %f\n", $2 / 1e6}' "$NODE_CGROUP/monitor/cpu.stat"
        while read -r pid; do
            grep -s ^VmRSS "/proc/$pid/status"
            grep -sh '^\(pos\|map_type\|memlock\):' "/proc/$pid"/fdinfo/* || true
        done <"$NODE_CGROUP/monitor/cgroup.procs" | awk '
            $1 == "VmRSS:" { resident += $2 * 1024 }
            $1 == "pos:" { descriptors++; is_map = 0 }
            $1 == "map_type:" { is_map = 1 }
            $1 == "memlock:" && is_map { maps += $2 }
            END { printf "resident %.0f\nmaps %.0f\ndescriptors %d\n", resident, maps, descriptors }'
    } >figures
    load_figures "$1" figures
}

# scrape_for SECONDS SCRAPES: appends the time that each took to the file `scrapes`.
scrape_for() {
    local i
    for ((i = 0; i < $2; i++)); do
        sleep "$(calculate "$1 / $2")"
        curl --silent --fail --noproxy '*' -o metrics -w '%{time_total}\n' \
            -H 'X-Prometheus-Scrape-Timeout-Seconds: 10' "$METRICS_URL" >>scrapes || touch own-failure
    done
}

# soak COLUMN SECONDS SCRAPES: after a tenth of that time to settle.
soak() {
    scrape_for "$2 / 10" 1
    : >scrapes
    look_at_monitor first
    scrape_for "$2 * 0.6" $(($3 * 6 / 10))
    look_at_monitor middle
    scrape_for "$2 * 0.4" $(($3 * 4 / 10))
    look_at_monitor last
    # Removing probes takes time for each process that has them.
    empty_cgroups "$NODE_CGROUP/node"
    kill -TERM "$NODE_MONITOR"
    wait "$NODE_MONITOR" || { cat messages >&2 && touch own-failure; }

    record monitor "Share of a core, %" "$1" %.3f "100 * ({last.cpu_s} - {first.cpu_s}) / ({last.now} - {first.now})"
    record monitor "Resident at the start, MiB" "$1" %.1f "{first.resident} / $MIB"
    record monitor "Resident after 60%, MiB" "$1" %.1f "{middle.resident} / $MIB"
    record monitor "Resident at the end, MiB" "$1" %.1f "{last.resident} / $MIB"
    record monitor "BPF maps, MiB" "$1" %.1f "{last.maps} / $MIB"
    record monitor "Descriptors at the start" "$1" %d "{first.descriptors}"
    record monitor "Descriptors at the end" "$1" %d "{last.descriptors}"
    record monitor "Slowest scrape, ms" "$1" %.1f "1000 * $(sort -g scrapes | tail -n 1)"
    record monitor "Series" "$1" %d "$(grep -vc '^#' metrics)"
}

section_monitor() {
    local job root
    root=$(findmnt -n -t cgroup2 -o TARGET | head -n 1)
    [[ $root ]] || die "the monitor's section needs cgroup v2"
    [[ $SOAK_SECONDS =~ ^[1-9][0-9]*$ ]] || die "SOAK_SECONDS is '$SOAK_SECONDS'; give whole seconds"
    NODE_CGROUP=$root/peak-bench-$$
    trap 'remove_node_cgroup; clean_up' EXIT

    start_node_monitor
    soak Idle "$SOAK_SECONDS / 4" $((SCRAPES / 4))

    start_node_monitor
    for ((job = 1; job <= CROWD_JOBS; job++)); do
        start_below "node/system.slice/slurmstepd.scope/job_$job/step_0" "$PROGRAMS/crowd" stay "$CROWD_PER_JOB"
        disown
    done
    start_below node/other "$PROGRAMS/crowd" come "$CROWD_RATE"
    disown
    soak Busy "$SOAK_SECONDS" "$SCRAPES"
    remove_node_cgroup
    trap clean_up EXIT

    print_table monitor "The monitor" "" <<END
Busy: $((CROWD_JOBS * CROWD_PER_JOB)) processes in $CROWD_JOBS jobs, and $CROWD_RATE new ones a second, for $SOAK_SECONDS s. A job ends every 10 s,
and its series stay for 5 minutes. All three of the monitor's processes count, shared pages in each.
END
}
