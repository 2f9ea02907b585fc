#!/usr/bin/env bats
# Each mistake gets one line and its exit status, before the command starts.

load common
load core

@test "no such process" {
    absent=$(cat /proc/sys/kernel/pid_max)
    refused 1 "$absent" "$PEAK" -p "$absent"
}

@test "a pid that is no number" {
    for pid in abc 0 12x -5 99999999999999999999; do
        refused 2 "$pid" "$PEAK" -p "$pid"
    done
}

@test "nothing to probe in a process is said at once, and again if no library came" {
    start sleep 60
    exits 1 "$PEAK" -d 0.2 -p "$STARTED" >stdout 2>stderr
    cat stdout stderr
    same 2 "$(wc -l <stderr)"
    head -n 1 stderr | grep 'nothing to probe yet'
    tail -n 1 stderr | grep 'nothing to probe: .*BLAS.* -t'
    kill "$STARTED"
    exits 143 wait "$STARTED"
}

@test "nothing to probe in a command, which keeps its status" {
    exits 5 "$PEAK" -- sh -c 'exit 5' 2>stderr
    cat stderr
    same 1 "$(grep -ci 'nothing to probe' stderr)"
}

@test "an unknown group, with the known ones" {
    refused 2 'BLASS.*LAPACK' "$PEAK" list -g BLASS
    refused 2 'BLASS.*LAPACK' "$PEAK" -g BLASS -p $$
    refused 125 'BLASS.*LAPACK' env PEAK_TARGET_CONFIG=BLASS "$PEAK" -- touch ran
    [ ! -e ran ]
}

@test "an unreadable target file" {
    mkdir folder
    refused 1 'absent.*No such file' "$PEAK" -f absent -p $$
    refused 125 'absent.*No such file' "$PEAK" -f absent -- touch ran
    refused 125 'folder.*directory' env PEAK_TARGET_CONFIG_ENV=folder "$PEAK" -- touch ran
    [ ! -e ran ]
}

@test "an unwritable output" {
    mkdir folder
    refused 1 'absent/profile.*No such file' "$PEAK" -o absent/profile -p $$
    refused 125 'absent/profile.*No such file' "$PEAK" -o absent/profile -- touch ran
    refused 125 'folder' "$PEAK" -o folder -- touch ran
    [ ! -e ran ]
}

@test "a bad setting" {
    refused 2 '--cost.*abc' "$PEAK" --cost abc -p $$
    refused 2 'sometimes' "$PEAK" --returns sometimes -p $$
    refused 2 'yaml.*json' "$PEAK" --format yaml -p $$
    refused 2 'soon' "$PEAK" -d soon -p $$
    refused 125 'PEAK_COST.*1,5' env PEAK_COST=1,5 "$PEAK" -- touch ran
    [ ! -e ran ]
}

@test "wrong usage" {
    refused 2 '--no-such-option' "$PEAK" --no-such-option
    refused 2 '-t' "$PEAK" -t
    refused 2 '-p' "$PEAK" --exact
    refused 2 'profile|PROFILE' "$PEAK" report
}

@test "a profile that is absent, foreign or cut short" {
    reference_blas
    profile --exact -- "$PUPPET" ddot=1
    head -c $(($(stat -c %s profile.peak) / 2)) profile.peak >half.peak
    echo "some text" >text.peak
    refused 1 'absent.peak.*No such file' "$PEAK" report absent.peak
    refused 1 'text.peak' "$PEAK" report text.peak
    refused 1 'half.peak' "$PEAK" report profile.peak half.peak
}

@test "list on a file that is no library" {
    echo "some text" >text.so
    refused 1 'text.so.*ELF' "$PEAK" list text.so
    refused 1 'absent.so' "$PEAK" list absent.so
}
