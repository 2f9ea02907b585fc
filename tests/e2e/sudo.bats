#!/usr/bin/env bats
# Real sudo, by a user who exists only while these tests run and may run only the profiler.
# shellcheck disable=SC2016

load common
load core

setup_file() {
    [ "$(id -u)" = 0 ] || return 0
    export TESTER=peak-test-$$
    PLACE=$(mktemp -d /tmp/peak-test.XXXXXX)
    export PLACE
    chmod 755 "$PLACE"
    groupadd "$TESTER-extra"
    useradd --user-group --groups "$TESTER-extra" --home-dir "$PLACE/home" --no-create-home \
        --no-log-init --shell /bin/false "$TESTER"
    install -d -o "$TESTER" "$PLACE/home"
    install -D -t "$PLACE/bin" "$PEAK" "$PUPPET"
    install -D -t "$PLACE/lib" "$BLAS"
    install -m 440 /dev/stdin "/etc/sudoers.d/$TESTER" <<END
Defaults:$TESTER !fqdn
$TESTER ALL=(root) NOPASSWD:SETENV: $PLACE/bin/peak-bpf
END
}

teardown_file() {
    [ -n "${TESTER:-}" ] || return 0
    rm -rf "/etc/sudoers.d/$TESTER" "$PLACE"
    userdel "$TESTER"
    groupdel "$TESTER-extra"
}

# typed [NAME=VALUE]... COMMAND...: as if the user typed it in their home folder.
typed() {
    setpriv --reuid "$TESTER" --regid "$TESTER" --init-groups \
        env -i -C "$PLACE/home" HOME="$PLACE/home" USER="$TESTER" \
        PATH="$PLACE/bin:/usr/bin:/bin" LD_LIBRARY_PATH="$PLACE/lib" "$@"
}

# counted [NAME=VALUE]... sudo [NAME=VALUE]...: profiles three routines into profile.json.
counted() {
    typed "$@" "$PLACE/bin/peak-bpf" --exact --format json -- puppet ddot=2 dscal=3 dgemm=5 2>profile.json
}

with_sudo() {
    typed sudo -n "$PLACE/bin/peak-bpf" "$@"
}

@test "the command runs with the user's ids and groups, and no capability" {
    identity=(grep -E '^(Uid|Gid|Groups|CapPrm|CapEff|CapAmb):' /proc/self/status)
    typed "${identity[@]}" >expected
    with_sudo -- "${identity[@]}" >out
    diff expected out
    with_sudo -- id -Gn | grep -w "$TESTER-extra"
}

@test "the command gets the environment that it was typed in" {
    variables=(OMP_NUM_THREADS=3 OMP_PLACES='{0},{1}' SLURM_JOB_ID=77 ODD=$'two\nlines = a')
    typed "${variables[@]}" env | sort >expected
    typed "${variables[@]}" sudo -n "$PLACE/bin/peak-bpf" -- env | sort >out
    same "" "$(comm -23 expected out)"
    same "" "$(comm -13 expected out | grep -vE '^(LD_AUDIT|PEAK_BPF_GATE)=')"
}

@test "the user's PATH finds the command, LD_LIBRARY_PATH its library, and SLURM_JOB_ID names the job" {
    counted SLURM_JOB_ID=77 sudo -n
    calls_are ddot_=2 dscal_=3 dgemm_=5
    check "row(\"ddot_\").library == \"$PLACE/lib/libblas.so.3\""
    check '.processes[0].job == "77"'
}

@test "PEAK_TARGET works typed before sudo or after it, and the later one wins" {
    counted PEAK_TARGET=ddot_ sudo -n
    calls_are ddot_=2
    counted sudo -n PEAK_TARGET=dscal_
    calls_are dscal_=3
    counted PEAK_TARGET=ddot_ sudo -n PEAK_TARGET=dgemm_
    calls_are dgemm_=5
}

@test "the profile belongs to the user, who can read it with no privilege" {
    with_sudo --exact -o mine.peak -- puppet ddot=8
    same "$TESTER:$TESTER" "$(stat -c %U:%G "$PLACE/home/mine.peak")"
    typed peak-bpf report --format json mine.peak >profile.json
    calls_are ddot_=8
}

@test "nothing is written where the user may not write" {
    echo "root's" >"$PLACE/kept"
    refused 125 'kept.*Permission denied' with_sudo -o "$PLACE/kept" -- touch ran
    refused 125 'new.*Permission denied' with_sudo -o "$PLACE/new" -- touch ran
    same "root's" "$(cat "$PLACE/kept")"
    [ ! -e "$PLACE/new" ]
    [ ! -e "$PLACE/home/ran" ]
}

@test "files are read with the user's rights, groups included" {
    echo ddot_ | install -m 640 /dev/stdin "$PLACE/names"
    refused 125 'names.*Permission denied' with_sudo -f "$PLACE/names" -- touch ran
    refused 1 'names.*Permission denied' with_sudo list -f "$PLACE/names"
    refused 1 'names.*Permission denied' with_sudo report "$PLACE/names"
    chgrp "$TESTER-extra" "$PLACE/names"
    counted PEAK_TARGET_FILE="$PLACE/names" sudo -n
    calls_are ddot_=2
}

@test "without sudo, one line says what is needed, and the command does not start" {
    refused 125 'sudo' typed peak-bpf -- touch ran
    [ ! -e "$PLACE/home/ran" ]
    refused 1 'sudo' typed sh -c 'peak-bpf -p $$'
    typed peak-bpf list -g BLAS | grep -x dgemm_
}
