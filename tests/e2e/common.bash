# What every end-to-end test file loads, with `load common`.
# shellcheck shell=bash disable=SC2034

bats_require_minimum_version 1.5.0

ROOT=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
BUILD=$(cd "$ROOT" && realpath "${BUILD:-build}")
PEAK=$BUILD/peak-bpf
PROGRAMS=$BUILD/tests/programs
LIBDIR=/usr/lib/$(uname -m)-linux-gnu
BLAS=$LIBDIR/blas/libblas.so.3
LAPACK=$LIBDIR/lapack/liblapack.so.3

unset "${!PEAK_TARGET@}" PEAK_COST SUDO_UID SUDO_GID SUDO_USER
export OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1

setup() {
    [ "$(id -u)" = 0 ] || skip "needs root"
    cd "$BATS_TEST_TMPDIR" || return
}

teardown() {
    stop_started
}

stop_started() {
    [ -f "$BATS_TEST_TMPDIR/started" ] || return 0
    local pid
    while read -r pid; do
        if [ "$(awk '/^PPid/ {print $2}' "/proc/$pid/status" 2>/dev/null)" = "$BASHPID" ]; then
            kill -KILL "$pid" 2>/dev/null || true
        fi
    done <"$BATS_TEST_TMPDIR/started"
}

# start COMMAND...: runs it in the background, until the test's end at most. Sets STARTED to its pid.
start() {
    env --default-signal=INT,QUIT "$@" 3>&- &
    STARTED=$!
    echo "$STARTED" >>"$BATS_TEST_TMPDIR/started"
}

# eventually COMMAND...: waits until it succeeds, for 30 s at most.
eventually() {
    local deadline=$((SECONDS + 30))
    until "$@"; do
        if ((SECONDS > deadline)); then
            echo "gave up waiting for: $*" >&2
            return 1
        fi
        sleep 0.02
    done
}

# has_state PID LETTER: as /proc shows it.
has_state() {
    grep -qs "^State:.$2" "/proc/$1/status"
}

is_stopped() {
    has_state "$1" T
}

has_ended() {
    has_state "$1" Z || [ ! -e "/proc/$1" ]
}

# to_json: turns the saved profile.peak into profile.json.
to_json() {
    "$PEAK" report --format json profile.peak >profile.json
}

# profile OPTION... -- COMMAND...: leaves the command's output in out, the report in report, and
# the profile in profile.peak and profile.json. Returns the command's status.
profile() {
    local code=0
    "$PEAK" -o profile.peak "$@" >out 2>report || code=$?
    cat report
    to_json
    return "$code"
}

# attach OPTION... -p PID: returns once the profiler records. Sets PROFILER to its pid.
attach() {
    start "$PEAK" -o profile.peak "$@" >report 2>messages
    PROFILER=$STARTED
    eventually grep -q '^peak-bpf: profiling' messages
}

# collect: waits for the profiler that `attach` started, and leaves what `profile` does.
collect() {
    wait "$PROFILER"
    cat messages report
    to_json
}

# check FILTER: the jq filter is true of profile.json. In it, row("dgemm_") is that routine's row.
check() {
    # shellcheck disable=SC2016
    local helpers='def row($name): [.routines[] | select(.name == $name)] | if length == 1 then .[0] else error("\(length) rows for \($name)") end;'
    jq -e "$helpers $1" profile.json >/dev/null || {
        echo "not true of the profile: $1" >&2
        return 1
    }
}

# private_libraries FILE...: copies libraries for this test alone, so that its probes meet no other
# process, and makes commands load the copies.
private_libraries() {
    mkdir -p lib
    cp -L "$@" lib/
    export LD_LIBRARY_PATH=$PWD/lib
}
