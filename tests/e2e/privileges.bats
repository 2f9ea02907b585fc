#!/usr/bin/env bats
# Running without root, and what `doctor` says of it.

load common
load hazards

CAPABLE=("${NOBODY[@]}" --inh-caps '+bpf,+perfmon' --ambient-caps '+bpf,+perfmon')

# Without BPF links for uprobes, the kernel wants root for tracefs.
as_capable_user() {
    "$PEAK" --attach multi -- true 2>/dev/null || skip "this kernel has no multi-uprobe links"
    open_to_all
    private_libraries "$BLAS"
    run_profiler_under "${CAPABLE[@]}" env -u XDG_CACHE_HOME HOME="$PWD"
}

@test "CAP_BPF and CAP_PERFMON do in place of root, for a command" {
    as_capable_user
    unharmed --exact -- "$JOB" dot=100 gemm=10
    counted ddot_ 100
    timed dgemm_ gemm.seconds
}

@test "as a file's capabilities too, and the command keeps its LD_LIBRARY_PATH" {
    open_to_all
    private_libraries "$BLAS"
    setcap cap_bpf,cap_perfmon=ep "$PEAK" || skip "this file system holds no capabilities"
    [[ $(findmnt -no OPTIONS -T .) != *nosuid* ]] || skip "this file system is mounted nosuid"
    run_profiler_under "${NOBODY[@]}"
    unharmed --exact -- "$JOB" dot=100
    counted ddot_ 100
    check "row(\"ddot_\").library == \"$PWD/lib/libblas.so.3\""
}

@test "and with -p" {
    as_capable_user
    start_job "${NOBODY[@]}" "$JOB" pause=start dot=100
    watch_job --exact
    counted ddot_ 100
}

@test "with those alone, a FIFO or other code in a deleted library's place is not used" {
    as_capable_user
    start_job "${NOBODY[@]}" "$JOB" pause=start dot=100
    rm lib/libblas.so.3
    cp "$HAZARDS/other_blas.so" 'lib/libblas.so.3 (deleted)'
    mkfifo -m 666 lib/libblas.so.3
    run timeout 20 "$PEAK" --exact -d 0.1 -p "$JOB_PID"
    echo "$output" | tee report
    ((status <= 1))
    says 'libblas.so.3.*(not|cannot)|(not|cannot).*libblas.so.3'
    finish_job
}

@test "with those alone, another user's process is counted or refused with the cause" {
    as_capable_user
    start_job "$JOB" pause=start dot=100
    # Newer kernels show any process's mappings to CAP_PERFMON.
    run "$PEAK" -d 0.1 -p "$JOB_PID"
    if ((status == 0)); then
        watch_job --exact
        counted ddot_ 100
    else
        [[ $output == *"$JOB_PID"* && $output =~ root|sudo|CAP_SYS_PTRACE ]]
        finish_job
    fi
}

@test "doctor, as root, names the back end and the measured cost" {
    run -0 "$PEAK" doctor
    [[ $output == *BTF* ]]
    [[ $output =~ session|multi|tracefs ]]
    [[ $output =~ [0-9]\.[0-9]+\ +a\ call ]]
}

@test "doctor accepts CAP_BPF and CAP_PERFMON" {
    as_capable_user
    run -0 "$PEAK" doctor
}

@test "doctor tells a user without privilege what is missing" {
    open_to_all
    run -1 "${NOBODY[@]}" "$PEAK" doctor
    [[ $output == *sudo* && $output == *CAP_BPF* && $output == *CAP_PERFMON* ]]
}

@test "doctor explains missing BTF" {
    run -1 unshare --mount sh -ec "mount -t tmpfs none /sys/kernel/btf; $PEAK doctor"
    [[ $output == *CONFIG_DEBUG_INFO_BTF* ]]
}

@test "doctor explains lockdown" {
    run -1 unshare --mount sh -ec "mount -t tmpfs none /sys/kernel/security
        echo 'none integrity [confidentiality]' >/sys/kernel/security/lockdown; $PEAK doctor"
    [[ $output == *lockdown=integrity* ]]
}

@test "doctor explains a rootless container" {
    unshare --map-root-user true || skip "no user namespaces"
    run -1 unshare --map-root-user "$PEAK" doctor
    [[ $output == *'user namespace'* ]]
}
