# shellcheck shell=bash

# Under emulation things take longer, and frequent polling takes the processor from them.
eventually() {
    for _ in {1..1000}; do
        "$@" && return
        sleep 0.1
    done
    "$@"
}
