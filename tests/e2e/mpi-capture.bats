#!/usr/bin/env bats
# Bytes, partners and regions of MPI calls, against closed forms and a PMPI wrapper's count.
# shellcheck disable=SC2016

load common
load hazards
load mpi-capture

point_to_point() {
    traffic 3 ring=4 halo=8 prepare=1 start=2 prepare=5 start=3 replace=2
    moved Send 12 '4 * 8 * (100 + 200 + 300)'
    moved Recv 12 '4 * 8 * (100 + 200 + 300)'
    check_entries Recv 'all(.partner == (.rank + 2) % 3 and .bytes == 3200 * (.partner + 1))'
    check_entries Send 'map(.bucket) | sort == [768, 1536, 2048]'
    moved Isend 24 '8 * 2 * 120'
    moved Issend 24 '8 * 2 * 200'
    moved Irecv 48 '8 * 2 * (120 + 200)'
    check_entries Irecv 'all(.calls == 8 and
        .partner == {"0": -3, "960": (.rank - 1), "1600": (.rank + 1)}[.bytes | tostring])'
    moved Startall 15 '3 * 32 * (2 * 1 + 3 * 5)'
    check_entries Start 'all(.size == "none") and (map(.calls) | add) == 15'
    moved Sendrecv_replace 6 '6 * 56'
    check 'all(.routines[]; .name != "MPI_Sendrecv")'

    local right=$((17 * 24 + 2 * 56)) left=$((17 * 8))
    pairs_are "0 1 19 $((3200 + 960 + right))
1 2 19 $((6400 + 960 + right))
2 0 11 $((9600 + right))
1 0 13 $((1600 + left))
2 1 13 $((1600 + left))
0 2 5 $left"
    check '.mpi.launches | length == 1 and .[0].size == 3 and .[0].world != null'
    check '[.processes[] | select(.routines != []) | .rank] | sort == [0, 1, 2]'
}

@test "a ring, a halo exchange and persistent requests" {
    on_both point_to_point
}

collectives() {
    local name
    traffic 3 collectives=5 window=6 file=7
    for name in Bcast Reduce Allreduce Scan Gather Scatter Allgather; do
        moved "$name" 3 '3 * 20'
    done
    for name in Gatherv Scatterv Allgatherv; do
        moved "$name" 3 '(1 + 2 + 3) * 20'
    done
    for name in Alltoall Ialltoall Reduce_scatter_block; do
        moved "$name" 3 '3 * 3 * 20'
    done
    moved Alltoallv 3 '3 * (1 + 2 + 3) * 20'
    moved Reduce_scatter 3 '3 * (1 + 2 + 3) * 20'
    moved Alltoallw 3 '3 * (20 + 40 + 20)'
    check_entries Gatherv 'all(.partner == 1)'
    moved Put 3 '3 * 24'
    moved Get 3 '3 * 48'
    moved File_write_at_all 3 '3 * 28'
    # MPICH's ends in a tail call, whose first return only a uretprobe is sure to see.
    for name in read_at=3 iread_at=1 read_at_all_end=1; do
        check_entries "File_${name%=*}" "all(.timed_calls == 0 and .size == \"unknown\" or
            .bytes == ${name#*=} * 28)"
        check ".runs[0].backend != \"session\" or
            row(\"MPI_File_${name%=*}\").bytes == 3 * ${name#*=} * 28"
    done
    check 'row("MPI_Barrier").calls == 6 and row("MPI_Win_fence").calls == 6'
    check 'row("MPI_File_open") | .calls == 3 and .total_s > 0'
    check '.mpi.pairs == []'
}

@test "collectives, one-sided calls and files, without the calls that MPI makes itself" {
    on_both collectives
}

in_place() {
    local name
    traffic 3 in_place=5 across=7
    for name in Allreduce Scatter Allgather; do
        moved "$name" 3 '3 * 20'
    done
    for name in Gatherv Scatterv Allgatherv; do
        moved "$name" 3 '(1 + 2 + 3) * 20'
    done
    moved Alltoallv 3 '3 * 3 * 20'
    moved Alltoall 6 '3 * 3 * 20 + (1 + 1 + 2) * 28'
    moved Gather 6 '3 * 20 + 28'
    moved Bcast 3 '2 * 28'
    check_entries Bcast 'sort_by(.rank) | map(.partner) == [0, -3, 0]'
}

@test "MPI_IN_PLACE, and collectives between two groups" {
    on_both in_place
}

@test "large counts and a persistent collective" {
    use_mpi mpich
    traffic 2 version_4=5
    moved Alltoallv_c 2 '2 * 2 * 20'
    moved Send_c 4 '2 * 20'
    moved Recv_c 2 '2 * 20'
    moved Start 4 '4 * 20'
    pairs_are $'0 1 1 20\n1 0 1 20'
}

late() {
    start "${MPIRUN[@]}" 5 env LD_PRELOAD="$MPI/wrapper.so" "$TRAFFIC" make pause=1 \
        communicators=10 types=2
    local job=$STARTED
    wait_at 1 5
    attach --exact -g MPI -p "$job"
    touch go1
    wait "$job"
    collect
    adds_up
    pairs_are "$(grep -hv '#' pairs.*)"
    moved Sendrecv '5 * 26' '5 * 2 * (8 * 210 + 12 + 2 * 15)'
    check 'row("MPI_Recv").bytes == row("MPI_Isend").bytes'
    check_entries Recv 'all(.partner >= 0)'
}

@test "communicators and datatypes made before the attach, under a PMPI wrapper" {
    on_both late
}

fortran() {
    local binding
    for binding in 1 2 3; do
        profile --exact -g MPI -- "${MPIRUN[@]}" 3 "$MPI/ring$binding"
        moved Send 15 '15 * 48'
        moved Irecv 15 '15 * 48'
        moved Allgather 3 '3 * 16'
        check 'row("MPI_Wait").calls == 15 and row("MPI_Init").calls == 3'
        pairs_are $'2 1 5 240\n1 0 5 240\n0 2 5 240'
    done
}

@test "Fortran's mpif.h, use mpi and use mpi_f08" {
    on_both fortran
}

threads() {
    traffic 2 open=0 threads=20 close=0
    moved Send 120 '2 * 20 * 48'
    moved Irecv 120 '2 * 20 * 48'
    pairs_are $'0 1 60 960\n1 0 60 960'
    check '[.processes[].threads[].routines[] | select(.name == "MPI_Send").bytes] | sort ==
        [160, 160, 320, 320, 480, 480]'
    check_entries Send 'all(.region == "solve")'
}

@test "MPI_THREAD_MULTIPLE" {
    on_both threads
}

@test "regions nest, their names stay text, and what is no name is left alone" {
    use_mpi openmpi
    traffic 2 ring=1 open=0 ring=2 open=1 ring=4 close=1 open=2 ring=8 close=0 open=0 ring=16 close=0 \
        nameless=32
    check_entries Send 'map(select(.rank == 0) | [.region, .calls]) | sort ==
        [[null, 1], ["(unknown)", 32], ["halo <b>\"\\x0a", 4], ["solve", 26]]'
    check '.mpi.regions[] | select(.name == "solve") | .entries == 4 and .per_rank.wall_s.min > 0'
    check 'any(.runs[0].notes[]; test("not seen to close"))'
    [ "$(zcat <profile.peak | grep -c secret)" = 0 ]
}

@test "a region's name is fetched from the file, or its loss is told" {
    use_mpi openmpi
    traffic 2 distant=1
    check '(.mpi.regions | map(.name)) == ["distant"] or
        (.runs[0] | .backend != "session" and any(.notes[]; test("region .* was missed")))'
}

@test "what an ignored status hides is unknown, and a send to nobody is no size" {
    use_mpi openmpi
    traffic 2 blind=3 shift=5
    check_entries Irecv 'all(.size == "unknown" and .partner == 1 - .rank and .timed_calls == 3)'
    check_entries Recv 'all(.size == "unknown" and .partner == -4)'
    check 'row("MPI_Recv").bytes == null'
    check_entries Irecv 'all(.bucket > 0)'
    check_entries Sendrecv 'sort_by(.rank) | map([.size, .bytes]) == [["known", 20], ["none", 0]]'
    pairs_are $'0 1 7 116\n1 0 6 96'
}

@test "an unknown MPI has counts, but no bytes or partners" {
    cp "$PROGRAMS/mpi/serial" .
    profile --exact -g MPI -- ./serial
    check 'row("MPI_Send") | .calls == 3 and .bytes == null'
    check '.mpi.pairs == [] and .mpi.unpaired.messages == 3'
    grep -q 'neither Open' report
}

@test "an MPICH whose communicators cannot be read has partners in the world's duplicates" {
    use_mpi mpich
    LC_ALL=C sed -i 's/PMPI_Comm_remote_size/PMPI_Comm_remote_gone/' lib/libmpich.so.12
    traffic 2 reuse=5
    check '.mpi.pairs | map([.from, .to, .messages, .bytes]) | sort == [[0, 1, 1, 20], [1, 0, 1, 20]]'
    check '.mpi.unpaired | .messages == 2 and .bytes == 8'
}

@test "thousands of ranks, in objects that are laid out otherwise" {
    cp "$PROGRAMS/mpi/lookalike" .
    profile --exact -g MPI -- ./lookalike 4000
    moved Alltoallv 1 '24 * 4000 * 3999 / 2'
    moved Alltoallw 1 '24 * 4000 * 3999 / 2'
    check '.mpi.pairs | map([.from, .to, .bytes]) == [[7, 3999, 48]]'
    check '.mpi.unpaired.messages == 1 and .mpi.launches[0].size == 4000'

    profile --exact -g MPI -- ./lookalike 32768
    moved Alltoallv 1 '24 * 32768 * 32767 / 2'
    check 'row("MPI_Alltoallw").bytes == null'
    profile --exact -g MPI -- ./lookalike 32769
    check 'row("MPI_Alltoallv").bytes == null'
}

@test "a full table keeps its totals" {
    use_mpi openmpi
    profile --exact --table-size 40 -t MPI_Send,MPI_Recv,MPI_Pcontrol -- \
        "${MPIRUN[@]}" 2 "$TRAFFIC" sizes=4000 crowd=100
    adds_up
    moved Send 4000 '8 * 4000 * 4001 / 2'
    moved Recv 4000 '8 * 4000 * 4001 / 2'
    check '.mpi.overflow.calls > 0'
    check '.mpi.regions[] | select(.name == "solve") |
        .ranks == 1 and .ranks_quality != "exact" and .entries_quality != "exact"'
    check 'any(.runs[0].notes[]; test("return of MPI_Init was not seen"))'
    check '.mpi.pairs | map([.from, .to, .messages, .bytes]) == [[0, 1, 4000, 8 * 4000 * 4001 / 2]]'
}

@test "return instructions serve as well as uretprobes" {
    use_mpi openmpi
    profile --exact --returns instruction -g MPI -- "${MPIRUN[@]}" 2 "$TRAFFIC" ring=4 halo=8
    adds_up
    moved Recv 8 '4 * 8 * (100 + 200)'
    pairs_are "0 1 12 $((3200 + 960))"$'\n'"1 0 12 $((6400 + 1600))"
}

@test "polling is shed while the rest stays exact" {
    use_mpi openmpi
    # To yield at each poll would take minutes on a busy machine.
    profile -g MPI -- "${MPIRUN[@]}" 2 env OMPI_MCA_mpi_yield_when_idle=0 "$TRAFFIC" \
        prepare=1 poll=1000000 ring=4 start=2
    adds_up
    check 'row("MPI_Iprobe") | .calls < 2000000 and (.complete | not)'
    check 'row("MPI_Recv") | .calls == 8 and .complete'
    pairs_are "0 1 8 $((3200 + 64))"$'\n'"1 0 8 $((6400 + 64))"
}

@test "a pause voids requests and regions" {
    use_mpi openmpi
    start "${MPIRUN[@]}" 2 "$TRAFFIC" pause=1 open=0 close=0 open=0 prepare=1 start=1 pause=2 \
        close=0 prepare=5 pause=3 start=1
    local job=$STARTED
    wait_at 1 2
    # The kernel ignores SIGTSTP in a process group that no shell controls.
    set -m
    attach --exact -g MPI -p "$job"
    set +m
    touch go1
    wait_at 2 2
    kill -TSTP "$PROFILER"
    eventually is_stopped "$PROFILER"
    touch go2
    wait_at 3 2
    kill -CONT "$PROFILER"
    eventually is_armed "$(<ready3.0)" lib/libmpi.so.40
    eventually grep -q poll "/proc/$PROFILER/wchan"
    touch go3
    wait "$job"
    collect
    adds_up
    check_entries Startall 'map(select(.rank == 0) | [.region, .size, .bytes]) | sort ==
        [["(unknown)", "unknown", 0], ["solve", "known", 32]]'
}

@test "a call that is still waiting at the end adds up, and a rank that makes none is there" {
    use_mpi openmpi
    start "${MPIRUN[@]}" 3 "$TRAFFIC" pause=1 stall=2 pause=2
    local job=$STARTED
    wait_at 1 3
    attach --exact -g MPI -p "$job"
    touch go1
    eventually test -s ready2.0
    kill -INT "$PROFILER"
    collect
    touch go2
    wait "$job"
    adds_up
    moved Sendrecv 1 8
    check 'row("MPI_Sendrecv").total_s > 0'
    check_entries Sendrecv 'all(.partner == 0 and .total_ns > 0 and .timed_calls == 0)'
    check '.mpi.launches | map([.size, .ranks, .library]) == [[3, 3, "Open MPI"]]'
    check '.mpi.ranks[2] | .rank == 2 and .calls == 0 and .wall_s > 0'
}

@test "ScaLAPACK's pairs agree with a PMPI wrapper's" {
    use_mpi openmpi
    private_libraries "$LIBDIR/libscalapack-openmpi.so.2.2"
    printf '%s\n' "'LU'" "'four ranks'" "'unused'" 6 1 50 50 1 4 1 3 1 2 2 '2 1' '2 4' 3.0 T >LU.dat
    profile --exact -g MPI,ScaLAPACK -- "${MPIRUN[@]}" 4 env LD_PRELOAD="$MPI/wrapper.so" \
        "$LIBDIR/scalapack/openmpi-tests/xdlu"
    grep -q '2 tests completed and passed' out
    adds_up
    pairs_are "$(grep -hv '#' pairs.*)"
    check '(.mpi.pairs | length) >= 8 and row("pdgetrf_").calls == 8'
}

each_rank() {
    rm -f job.*.peak
    "${MPIRUN[@]}" 2 "$PEAK" --exact -g MPI -o job.peak -- "$TRAFFIC" ring=4
    "$PEAK" report --format json job.0.peak job.1.peak >profile.json
    check '.mpi.launches | length == 1 and .[0].ranks == 2 and .[0].world != null'
    pairs_are $'0 1 4 3200\n1 0 4 6400'
}

@test "a profiler in front of each rank" {
    on_both each_rank
}
