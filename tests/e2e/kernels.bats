#!/usr/bin/env bats
# Runs tests/kernels/core.bats on each back end of this kernel, and on older kernels under QEMU,
# where guest.bats runs too.

load common

KERNELS=$ROOT/tests/kernels

# passed RESULTS FILE...: every test in those files did. Shows the comments, or after a failure all.
passed() {
    cat "$1"
    grep -E '^# (Linux|default groups)' "$1" | uniq >&3 || true
    [ "$(grep -c '^ok ' "$1")" = "$(cat "${@:2}" | grep -c '^@test')" ]
    run -1 grep '# skip' "$1"
}

on_this_kernel() {
    run "$PEAK" --attach "$1" -- true
    [[ $status == 0 || $output != *kernel* ]] || skip "$output"
    ATTACH=$1 BACKEND=$1 BUILD=$BUILD "$BATS_ROOT/bin/bats" --tap "$KERNELS/core.bats" >results 3>&- || true
    passed results "$KERNELS/core.bats"
}

# boot_guest SERIES BACKEND: leaves its results and console in a folder named after the series.
boot_guest() {
    local kernel
    kernel=$("$KERNELS/fetch" "$1" "$BUILD/kernels") && "$KERNELS/boot" "$kernel" initramfs "$2" "$1"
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

@test "Debian's 6.1 kernel gets tracefs, and its 6.12 multi links" {
    [ "$(uname -m)" = x86_64 ] || skip "the guests are x86-64 machines"
    # Debian drops old kernels from its mirrors, so stale lists name files that are gone.
    compgen -G "$BUILD/kernels/vmlinuz-*" >/dev/null || apt-get -qq update || true
    "$KERNELS/pack" "$BUILD" initramfs
    boot_guest 6.1 tracefs 3>&- &
    boot_guest 6.12 multi 3>&- || tail -n 50 6.12/console 6.12/results || true
    wait $! || tail -n 50 6.1/console || true
    passed 6.1/results "$KERNELS"/*.bats
    passed 6.12/results "$KERNELS"/*.bats
}
