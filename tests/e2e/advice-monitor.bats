#!/usr/bin/env bats
# Advice on the profile that the monitor saves for a job.

load common
load core
load node
load monitor
load advice

@test "a job's file has what the rules need" {
    prepare_node
    cp "$PROGRAMS/advice/reference-blas" .
    mkdir -m 1777 jobs
    start_monitor --job-dir jobs --exact
    "${IN_CGROUP[@]}" "$CGROUP/$(slurm_job 31)" ./reference-blas >out
    stop_monitor
    cp jobs/31@* profile.peak
    advise
    finds reference-blas '.lost_s > 0 and .sites[0].routine == "dgemm_"'
}
