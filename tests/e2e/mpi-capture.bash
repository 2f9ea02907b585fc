# Runs the programs of tests/programs/mpi on a private copy of one MPI library.
# shellcheck shell=bash disable=SC2034,SC2016

# use_mpi openmpi|mpich: sets MPI to the folder of its programs, and MPIRUN to a launcher that
# takes the number of ranks next.
use_mpi() {
    MPI=$PROGRAMS/mpi/$1
    TRAFFIC=$MPI/traffic
    rm -f ready* go* pairs.* data
    if [ "$1" = openmpi ]; then
        private_libraries "$LIBDIR/libmpi.so.40"
        export OMPI_MCA_oob_tcp_if_include=lo
        MPIRUN=(mpirun.openmpi --allow-run-as-root --oversubscribe --bind-to none --mca pml ob1
            --mca btl 'self,vader' --mca osc sm --mca mpi_yield_when_idle 1 -np)
    else
        private_libraries "$LIBDIR/libmpich.so.12"
        # Its ranks would spin for a whole time slice while they wait for one that has no processor.
        MPIRUN=(mpirun.mpich -iface lo -genv UCX_TLS 'self,sm' -np)
    fi
}

# on_both FUNCTION: runs it with each library.
on_both() {
    local library
    for library in openmpi mpich; do
        echo "== $library"
        use_mpi "$library"
        "$1"
    done
}

# traffic RANKS STEP...
traffic() {
    profile --exact -g MPI -- "${MPIRUN[@]}" "$1" "$TRAFFIC" "${@:2}"
    adds_up
}

# moved NAME CALLS BYTES
moved() {
    check "row(\"MPI_$1\") | .calls == $(($2)) and .bytes == $(($3)) and .complete" ||
        { jq -c ".routines[] | select(.name == \"MPI_$1\") | {calls, bytes}" profile.json && false; }
}

# pairs_are LINES: of "from to messages bytes", in any order.
pairs_are() {
    diff <(sort <<<"$1") \
        <(jq -r '.mpi.pairs[] | "\(.from) \(.to) \(.messages) \(.bytes)"' profile.json | sort)
    check '.mpi.pairs_complete and .mpi.unpaired.messages == 0'
}

# entries: prints the saved entries as one array, each with its rank and the names that it refers to.
entries() {
    zcat <profile.peak | jq -s 'map(select(.type == "routine").name) as $routines
        | map(select(.type == "region").name) as $regions
        | [foreach .[] as $record (null; if $record.type == "process" then $record else . end;
            .rank as $rank | $record | select(.type == "mpi_entry")
            | {partner: 0, bytes: 0, calls: 0, timed_calls: 0, total_ns: 0} + . + {rank: ($rank // 0),
               routine: $routines[.routine // 0], region: (.region | if . then $regions[.] else . end)})]'
}

# check_entries NAME FILTER: the filter is true of the array of that routine's entries.
check_entries() {
    entries | jq "map(select(.routine == \"MPI_$1\"))" >entries.json
    jq -e "length > 0 and ($2)" entries.json >/dev/null || {
        echo "not true of the entries of MPI_$1: $2" >&2
        jq -c '.[]' entries.json >&2
        return 1
    }
}

# Every counted call is in exactly one entry.
adds_up() {
    diff <(jq -r '.routines[] | select(.group == "MPI" and .calls > 0) | "\(.name) \(.calls)"' \
        profile.json | sort) \
        <(entries | jq -r 'group_by(.routine)[] | "\(.[0].routine) \(map(.calls) | add)"' | sort)
}

# wait_at PAUSE RANKS
wait_at() {
    local rank
    for ((rank = 0; rank < $2; rank++)); do
        eventually test -s "ready$1.$rank"
    done
}
