#!/usr/bin/env bats
# One profile for each rank or node, and merging them: the recipes of docs/mpi.md.

load common
load slurm

RING=$PROGRAMS/nodes/ring-ompi-c
MPICH_RING=$PROGRAMS/nodes/ring-mpich
MPIRUN=(mpirun.openmpi --allow-run-as-root --oversubscribe --bind-to none --stdin none
    --mca pml ob1 --mca btl 'self,vader' --mca mpi_yield_when_idle 1)
EXACT=(--exact -g 'MPI,BLAS')
PAIRS='[.mpi.pairs[] | [.from, .to, .messages, .bytes]] == [[0, 1, 10, 10000], [1, 0, 20, 20000]]'

teardown() {
    stop_slurm
    stop_started
}

private_mpi() {
    private_libraries "$BLAS" "$LIBDIR/libmpi.so.40" "$LIBDIR/libmpich.so.12"
}

# merge FILE...: leaves profile.json, and what report warned of in warnings.
merge() {
    "$PEAK" report --format json "$@" >profile.json 2>warnings
    cat warnings
}

whole_ring() {
    merge "$@"
    check "$PAIRS"
    check '[.mpi.ranks[].rank] == [0, 1] and row("dgemm_").calls == 6 and .mpi.warnings == []'
    [ ! -s warnings ]
}

@test "in front of mpirun: the ranks make the banner, and the launcher does not" {
    private_mpi
    profile "${EXACT[@]}" -- "${MPIRUN[@]}" -np 2 sh -c "$RING; true"
    whole_ring profile.peak
    grep -E '^MPI +2 ranks on 1 node .*Open MPI' report
    grep -E '^Command +/' report
    grep -E '^MPI_Allreduce +10 +80 B ' report
    grep -E '^1 to 0 +20 +19.5 KiB ' report
    grep -E '^halo +2 +2 ' report

    "$PEAK" report --format ipm-xml profile.peak >ipm.xml
    [ "$(xmllint --xpath 'sum(//region[@label="halo"]/func[@name="MPI_Send"]/@bytes)' ipm.xml)" = 30000 ]
}

@test "in front of each rank: a file each, one report, and warnings for a wrong set of files" {
    private_mpi
    "${MPIRUN[@]}" -np 2 "$PEAK" "${EXACT[@]}" -o job.peak -- "$RING" 2>report
    cat report
    [ "$(echo job*)" = "job.0.peak job.1.peak" ]
    [ "$(grep -c '^Profile of' report)" = 1 ]
    grep -F 'peak-bpf report job.*.peak' report
    whole_ring job.*.peak

    for format in csv html json ipm-xml; do
        "$PEAK" report --format "$format" job.1.peak 2>&1 >/dev/null | grep '1 rank of 2 is missing (0)'
    done
    "$PEAK" report job.1.peak | grep '^Warning .*1 rank of 2 is missing (0)'

    "${MPIRUN[@]}" -np 2 "$PEAK" "${EXACT[@]}" -- "$RING"
    merge job.*.peak peak-bpf.{0,1}.peak
    grep '2 different MPI launches' warnings
    whole_ring --launch 2 job.*.peak peak-bpf.{0,1}.peak
    run -1 "$PEAK" report --launch 3 job.*.peak
    [[ $output == *"hold 1 MPI launch;"* ]]
}

@test "in front of each of MPICH's ranks, also where sudo would close the launcher's socket" {
    private_mpi
    mpirun.mpich -np 2 "$PEAK" "${EXACT[@]}" -o '%h.peak' -- "$MPICH_RING" </dev/null
    whole_ring "$(hostname)".{0,1}.peak
    mpirun.mpich -iface lo -pmi-port -np 2 sudo "$PEAK" "${EXACT[@]}" -o job.peak -- "$MPICH_RING" \
        </dev/null
    whole_ring job.{0,1}.peak
}

@test "attached on each node: the files merge, and a rank that is in two is told" {
    private_mpi
    start "${MPIRUN[@]}" -np 2 "$RING" go
    local job=$STARTED profilers=() node
    eventually test -s go.0 -a -s go.1
    for node in a:0 b:1 c:1; do
        start unshare --uts sh -c "hostname ${node%:*} && exec \"\$@\"" sh \
            "$PEAK" "${EXACT[@]}" -o '%h.peak' -p "$(<"go.${node#*:}")" >/dev/null 2>"$node.log"
        profilers+=("$STARTED")
        eventually grep -q '^peak-bpf: profiling' "$node.log"
    done
    touch go
    wait "$job"
    for node in "${profilers[@]}"; do
        wait "$node"
    done
    whole_ring b.peak a.peak
    check '[.mpi.ranks[].host] == ["a", "b"]'
    merge {a,b,c}.peak
    grep '1 rank is repeated (1)' warnings
}

@test "in a Slurm job: srun's tasks get a file each, and a lone task or the script keeps its name" {
    private_mpi
    start_slurm
    cat >script <<END
#!/bin/sh -e
srun --mpi=pmix $PEAK ${EXACT[*]} -o 'job-%j-%s.peak' -- $RING
srun -n 1 $PEAK ${EXACT[*]} -o 'node-%h.peak' -- mpirun.mpich -launcher fork -hosts localhost -np 2 $MPICH_RING
$PEAK -o script.peak -- true
touch finished
END
    OMPI_MCA_pml=ob1 OMPI_MCA_btl=self,vader OMPI_MCA_mpi_yield_when_idle=1 \
        in_slurm sbatch -n 2 -o log script
    eventually test -e job-1-0.0.peak
    eventually test -e "node-$(hostname).peak"
    eventually slurm_has_no_jobs
    cat log
    [ -e finished ]
    [ -e script.peak ]
    whole_ring job-1-0.{0,1}.peak
    whole_ring "node-$(hostname).peak"
}

@test "a profile without MPI has no IPM log, and a name that cannot be made stops the run" {
    printf '%s\n' '{"format":"peak-bpf-profile","version":1,"records":{}}' '{"type":"end"}' >empty.peak
    run -1 "$PEAK" report --format ipm-xml empty.peak
    [[ $output == "peak-bpf: --format ipm-xml: the profile holds no MPI calls;"* ]]
    run ! "$PEAK" -o 'job.%r.peak' -- touch ran
    [[ $output == *"%r needs a rank"* ]]
    [ ! -e ran ]
}
