#!/usr/bin/env bats
# What only a machine of our own can show: the whole node, and cgroups where schedulers put them.

load ../e2e/common
load ../e2e/hazards
load patience

@test "-a finds the jobs of Slurm under cgroup v1 and v2, and loads MPI's programs" {
    mkdir v1 v2
    mount -t cgroup -o none,name=jobs none v1
    mount -t cgroup2 none v2
    mkdir -p v1/slurm/uid_1234/job_5/step_0 v2/system.slice/slurmstepd.scope/job_6/step_0
    private_libraries "$BLAS"
    start_job "$JOB" pause=start dot=100
    echo "$JOB_PID" >v1/slurm/uid_1234/job_5/step_0/cgroup.procs
    attach -a --exact -g BLAS,MPI
    release start
    finish_job
    sh -c 'echo $$ >v2/system.slice/slurmstepd.scope/job_6/step_0/cgroup.procs && exec "$0" dot=7' "$JOB"
    kill -INT "$PROFILER"
    collect
    umount v1 v2
    check '[.processes[] | select(.routines != []) | [.job, .user, .routines[0].calls, .routines[0].complete]] ==
        [["5", "1234", 100, true], ["6", "0", 7, true]]'
}
