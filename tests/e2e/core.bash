# Helpers for the tests that use tests/programs/core. Load it after common.
# shellcheck shell=bash disable=SC2034

CORE=$PROGRAMS/core
PUPPET=$CORE/puppet

# reference_blas: private copies of the reference BLAS and of libwork.so, which is then $WORK.
reference_blas() {
    private_libraries "$BLAS" "$CORE/libwork.so"
    WORK=$PWD/lib/libwork.so
}

# puppet STEP...: starts a puppet that waits for the file `go` before it takes those steps. Sets JOB.
puppet() {
    start "$PUPPET" write=ready await=go "$@" >out
    JOB=$STARTED
    eventually test -e ready
}

# release: lets the puppet go on, and collects the profile when it has ended.
release() {
    touch go
    wait "$JOB"
    collect
}

# same EXPECTED ACTUAL
same() {
    [ "$1" = "$2" ] && return
    printf 'expected: %s\n     got: %s\n' "$1" "$2" >&2
    return 1
}

# calls_are NAME=COUNT...: the profile has these rows and no other, each complete.
calls_are() {
    same "$(printf '%s\n' "$@" | sort)" \
        "$(jq -r '.routines[] | "\(.name)=\(.calls)"' profile.json | sort)" &&
        check 'all(.routines[]; .complete)'
}

# refused STATUS PATTERN COMMAND...: it exits so, having printed only one line, which fits the pattern.
refused() {
    local code=0
    "${@:3}" >stdout 2>stderr || code=$?
    cat stdout stderr
    same "$1" "$code" && same 1 "$(wc -l <stderr)" && [ ! -s stdout ] &&
        grep -qE "^peak-bpf: .*$2" stderr
}

# exits STATUS COMMAND...
exits() {
    local code=0
    "${@:2}" || code=$?
    same "$1" "$code"
}

# lacks PATTERN FILE
lacks() {
    exits 1 grep -E "$1" "$2"
}
