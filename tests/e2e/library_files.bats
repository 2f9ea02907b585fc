#!/usr/bin/env bats
# Libraries that change on disk, lie on odd file systems, or are not what they seem.

load common
load hazards

@test "a library that was upgraded on disk before -p" {
    private_libraries "$BLAS"
    start_job "$JOB" pause=start dot=100
    cp "$HAZARDS/other_blas.so" new
    mv new lib/libblas.so.3
    watch_job --exact
    counted ddot_ 100
}

@test "a library that was deleted" {
    private_libraries "$BLAS"
    start_job "$JOB" pause=start dot=100
    rm -r lib
    watch_job --exact
    counted ddot_ 100
    check "row(\"ddot_\").library == \"$PWD/lib/libblas.so.3\""
}

# between_two_runs COMMAND: a job calls ddot_ 100 times, the command runs, and another job calls it
# 10 times. Both are unharmed and counted.
between_two_runs() {
    profile --exact -- sh -ec "$JOB dot=100; $1; $JOB dot=10"
    [ "$(xargs <out)" = 'dot 7000 dot 700' ]
    check '[.routines[] | select(.name == "ddot_")] | (map(.calls) | add) == 110 and all(.complete)'
}

@test "a library that is upgraded during the run" {
    private_libraries "$BLAS"
    between_two_runs "cp $HAZARDS/other_blas.so new; mv new lib/libblas.so.3"
}

@test "other code is copied over a probed library, in place" {
    private_libraries "$BLAS"
    between_two_runs "cp $HAZARDS/other_blas.so lib/libblas.so.3"
}

@test "a process outside the scope runs the code that was copied over, unharmed" {
    private_libraries "$BLAS"
    start_job "$JOB" dot=1 pause=start
    start "$HAZARDS/bare" pause=end
    attach --exact -p "$JOB_PID,$STARTED"
    finish_job
    cp "$HAZARDS/other_blas.so" lib/libblas.so.3
    [ "$("$JOB" dot=10)" = 'dot 700' ]
    release end
    collect
}

# Makes lib an overlay, in a mount namespace, whose lower layer has the library.
overlay() {
    private_mounts
    private_libraries "$BLAS"
    mkdir layers
    "${INSIDE[@]}" sh -ec 'mount -t tmpfs none layers; mkdir layers/upper layers/work layers/lower
        cp lib/* layers/lower
        mount -t overlay -o lowerdir=layers/lower,upperdir=layers/upper,workdir=layers/work none lib'
}

@test "a library on overlayfs, in another mount namespace" {
    overlay
    start_job "${INSIDE[@]}" "$JOB" pause=start dot=100
    watch_job --exact
    counted ddot_ 100
}

@test "overlayfs copies the library up during the run" {
    overlay
    run_profiler_under "${INSIDE[@]}"
    between_two_runs 'chmod 700 lib/libblas.so.3'
}

@test "overlayfs copied it up after the job mapped it: counted, or named as not probed" {
    overlay
    start_job "${INSIDE[@]}" "$JOB" pause=start dot=100
    "${INSIDE[@]}" chmod 700 lib/libblas.so.3
    attach --exact -p "$JOB_PID"
    finish_job
    wait "$PROFILER" || true
    cat messages >>report
    cat report
    says 'libblas.so.3.*overlay' || { to_json && counted ddot_ 100; }
}

@test "a library on squashfs" {
    grep -qw squashfs /proc/filesystems && [ -e /dev/loop-control ] || skip "no squashfs or loop devices"
    private_mounts
    private_libraries "$BLAS"
    mksquashfs lib image -quiet -no-progress -processors 1
    "${INSIDE[@]}" mount -o loop,ro image lib
    rm lib/libblas.so.3
    unharmed --exact -- "${INSIDE[@]}" "$JOB" dot=100
    counted ddot_ 100
    check "row(\"ddot_\").library == \"$PWD/lib/libblas.so.3\""
}

@test "a library whose path holds another file in the profiler's mount namespace" {
    private_mounts
    private_libraries "$BLAS"
    "${INSIDE[@]}" sh -ec "mount -t tmpfs none lib; cp $HAZARDS/other_blas.so lib/libblas.so.3"
    start_job "${INSIDE[@]}" "$JOB" pause=start dot=100
    watch_job --exact
    counted ddot_ 100
}

@test "a library that only its owner can read, as under root_squash" {
    open_to_all
    private_libraries "$BLAS"
    chown -R 65534:65534 lib
    chmod -R go= lib
    local squashed=(setpriv --bounding-set '-dac_override,-dac_read_search')
    run -1 "${squashed[@]}" cat lib/libblas.so.3
    run_profiler_under "${squashed[@]}"
    start_job "${NOBODY[@]}" "$JOB" pause=start dot=100
    watch_job --exact
    counted ddot_ 100
}

@test "or only one of the owner's groups, and none of root's" {
    open_to_all
    private_libraries "$BLAS"
    chown -R 1:4711 lib
    chmod -R o= lib
    run_profiler_under setpriv --groups 0 --bounding-set '-dac_override,-dac_read_search'
    start_job setpriv --reuid=65534 --regid=65534 --groups 7,4711 "$JOB" pause=start dot=100
    watch_job --exact
    counted ddot_ 100
}

@test "a FIFO in a library's place" {
    private_libraries "$BLAS"
    start_job "$JOB" pause=start dot=100
    rm lib/libblas.so.3
    mkfifo lib/libblas.so.3 'lib/libblas.so.3 (deleted)'
    watch_job --exact
    counted ddot_ 100
    run -1 timeout 20 "$PEAK" list lib/libblas.so.3
    [[ $output == *libblas.so.3*regular* ]]
}

@test "a symbolic link to other code in a library's place" {
    private_libraries "$BLAS"
    start_job "$JOB" pause=start dot=100 gemm=1
    cp "$HAZARDS/other_blas.so" .
    ln -sf ../other_blas.so lib/libblas.so.3
    ln -s ../other_blas.so 'lib/libblas.so.3 (deleted)'
    watch_job --exact
    counted ddot_ 100
    counted dgemm_ 1
}

# overwrite FILE OFFSET BYTES
overwrite() {
    printf %b "$3" | dd of="$1" bs=1 seek="$2" conv=notrunc status=none
}

@test "a library whose section table is nonsense is counted, or skipped by name" {
    private_libraries "$BLAS"
    # e_shoff and e_shnum, which the dynamic loader never reads.
    overwrite lib/libblas.so.3 40 '\xf0\xff\xff\xff\xff\xff\xff\x7f'
    overwrite lib/libblas.so.3 60 '\xff\xfe'
    unharmed --exact -- "$JOB" dot=100
    says 'skipped.*libblas.so.3' || counted ddot_ 100
}

@test "truncated and odd files that a job maps are skipped by name, and the rest is counted" {
    private_libraries "$BLAS"
    head -c 3000 "$BLAS" >truncated.so
    cp -L "$BLAS" foreign.so
    overwrite foreign.so 18 '\xb7\x00' # e_machine: arm64
    start_job "$JOB" map=truncated.so map=foreign.so pause=start dot=100
    watch_job --exact
    counted ddot_ 100
    says 'truncated\.so'
    says 'foreign\.so'
}

@test "the report says that GPU time is not in it when cuBLAS or rocBLAS is mapped" {
    private_libraries "$BLAS"
    unharmed --exact -- "$JOB" dot=10
    run -1 says '\bGPU\b'
    for library in libcublas.so.12 librocblas.so.4; do
        unharmed --exact -- "$JOB" load="$HAZARDS/$library" dot=10
        says '\bGPU\b'
    done
}
