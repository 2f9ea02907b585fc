# Merging the profiles of a large job.
# shellcheck shell=bash

MERGE_NODES=${MERGE_NODES:-1000}

# merge_nodes FORMAT COUNT: leaves the figures in FORMAT.COUNT, unless the report fails.
merge_nodes() {
    local format=$1 count=$2 node files=()
    for ((node = 0; node < count; node++)); do
        files+=("cluster/node$node.peak")
    done
    # Short of all nodes, it warns of missing ranks.
    if ! "$PROGRAMS/observe" "$format.timeline" "$PEAK" report --format "$format" "${files[@]}" \
        >/dev/null 2>"$format.messages"; then
        cat "$format.messages" >&2
        touch own-failure
        return
    fi
    awk '$4 > cpu {cpu = $4} $6 > bytes {bytes = $6} END {printf "cpu_s %f\nbytes %.0f\n", cpu, bytes}' \
        "$format.timeline" >"$format.$count"
}

# merge_series FORMAT COUNT...
merge_series() {
    local format=$1 count
    shift
    for count; do
        merge_nodes "$format" "$count"
    done
}

# record_merges FORMAT COUNT...: the first count is what the ratios are to.
record_merges() {
    local format=$1 least=$2 count
    shift
    for count; do
        forget_figures merged
        [[ ! -f $format.$count ]] || load_figures merged "$format.$count"
        ((count != least)) || set_figure node_s "$(calculate "{merged.cpu_s} / $count")"
        record merge "$format, $count" "CPU time, s" %.1f '{merged.cpu_s}'
        record merge "$format, $count" "Time per node, as a ratio" %.2f "{merged.cpu_s} / $count / {node_s}"
        record merge "$format, $count" "Peak memory, MiB" %.0f '{merged.bytes} / 1048576'
    done
}

section_merge() {
    local most=$MERGE_NODES writer
    [[ $most =~ ^[1-9][0-9]{1,4}$ ]] || die "MERGE_NODES is '$most'; give a number from 10 to 99999"
    local sizes=($((most / 8)) $((most / 4)) $((most / 2)) "$most") ends=($((most / 8)) "$most")

    mkdir cluster
    (cd cluster && "$PROGRAMS/cluster" "$most")
    merge_series json "${ends[@]}" &
    writer=$!
    merge_series text "${sizes[@]}"
    wait "$writer"
    rm -r cluster
    record_merges text "${sizes[@]}"
    record_merges json "${ends[@]}"
    print_table merge "Merging the profiles of a job" "Format, nodes" <<'END'
Each node has 128 ranks, and each rank 36 routines with histograms, 36 shapes, 54 call sites, 27 MPI
entries and 6 partners. The ratio is to the fewest nodes, and stays at 1 if time is linear. The two
formats run side by side, once. `MERGE_NODES` sets the largest size.
END
}
