#!/usr/bin/env bats
# Runs tests/kernels/core.bats on each back end of this kernel, and on older kernels under QEMU.

load common

KERNELS=$ROOT/tests/kernels

# Shows the comments of a run that passed, and all of one that did not.
passed() {
    cat "$1"
    grep -E '^# (Linux|default groups)' "$1" | uniq >&3 || true
    [ "$(grep -c '^ok ' "$1")" = "$(grep -c '^@test' "$KERNELS/core.bats")" ]
    run -1 grep '# skip' "$1"
}

on_this_kernel() {
    run "$PEAK" --attach "$1" -- true
    [[ $status == 0 || $output != *kernel* ]] || skip "$output"
    ATTACH=$1 BACKEND=$1 BUILD=$BUILD "$BATS_ROOT/bin/bats" --tap "$KERNELS/core.bats" >results 3>&- || true
    passed results
}

in_guest() {
    [ "$(uname -m)" = x86_64 ] || skip "the guests are x86-64 machines"
    local kernel
    kernel=$("$KERNELS/fetch" "$1" "$BUILD/kernels")
    "$KERNELS/pack" "$BUILD" initramfs
    "$KERNELS/boot" "$kernel" initramfs "$2" . 3>&- || tail -50 console
    passed results
}

@test "this kernel, with session links" {
    on_this_kernel session
}

@test "this kernel, with multi links" {
    on_this_kernel multi
}

@test "this kernel, with tracefs" {
    on_this_kernel tracefs
}

@test "Debian's 6.1 kernel, which gets tracefs" {
    in_guest 6.1 tracefs
}

@test "Debian's 6.12 kernel, which gets multi links" {
    in_guest 6.12 multi
}
