# MPI programs on two ranks, beside a PMPI wrapper.
# shellcheck shell=bash disable=SC2034

PING_PONG_S=2.5

# Each sets PREFIX, like those of profilers.bash.
prefix_wrapper() {
    PREFIX=(env "OMPI_MCA_mca_base_env_list=LD_PRELOAD=$BUILD/tests/programs/mpi/openmpi/wrapper.so")
}

prefix_mpi_default() {
    PREFIX=("$PROGRAMS/observe" timeline "$PEAK" -o profile.peak -g MPI --)
}

prefix_mpi_exact() {
    PREFIX=("$PEAK" -o profile.peak --exact -g MPI --)
}

mpi_title() {
    case $1 in
    wrapper) echo "PMPI wrapper" ;;
    *) title_of "${1#mpi_}" ;;
    esac
}

# compare_mpi ROW WORKLOAD EXPRESSION TOOL...: the expression is the time to compare.
compare_mpi() {
    local row=$1 workload=$2 time=$3 tool
    for tool in none "${@:4}"; do
        measure "$tool" /bin/bash "$HERE/job" "$workload"
        [[ ${FIGURES[run]} != succeeded ]] || load_figures run result
        if [[ $tool == none ]]; then
            set_figure bare_s "$(calculate "$time")"
            record mpi "$row" "no profiler, s" %.3g '{bare_s}'
        else
            record mpi "$row" "$(mpi_title "$tool")" %.3f "$time / {bare_s}"
        fi
        [[ $tool == mpi_default ]] || continue
        load_report
        record_steady_cost "$row"
    done
}

# compare_ping_pong BYTES
compare_ping_pong() {
    printf '%q ' mpirun.openmpi --allow-run-as-root --oversubscribe --mca pml ob1 \
        --mca btl self,vader --mca oob_tcp_if_include lo -np 2 \
        "$PROGRAMS/ping_pong" "$1" "$PING_PONG_S" >ping-pong
    compare_mpi "Ping-pong of $1 bytes" ping-pong '{run.trip_s}' wrapper mpi_default mpi_exact
}

section_mpi() {
    local round
    price_traps_and_ticks
    for ((round = 0; round < ROUNDS; round++)); do
        compare_ping_pong 8
        compare_mpi HPCC "$WORKLOADS/hpcc" '({run.ended} - {run.began})' wrapper mpi_default
    done
    print_table mpi "MPI: slowdown by the wall clock" Program <<'END'
Two ranks of Open MPI on shared memory, with `-g MPI`. For the ping-pong it is the time of a round
trip in the second half of the run; for HPCC, of the whole run. The wrapper is the tests' own: it
times sends and receives, and finds each message's size and world rank, but leaves polling alone.
END
    print_table steady "MPI: the cost of peak-bpf with its default budget" Program <<'END'
The wall clock is too noisy to show 1%, so these are the kernel's counts of traps and samples, each
priced on the synthetic loop.
END
}
