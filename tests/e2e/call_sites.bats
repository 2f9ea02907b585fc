#!/usr/bin/env bats
# Where calls came from.

load common
load core

PLACES=$PROGRAMS/sizes/places
SOURCE=$ROOT/tests/programs/sizes/places.cpp

# callers_are 'CALLS FUNCTION FILE:LINE'...: those of ddot_.
callers_are() {
    same "$(printf '%s\n' "$@" | sort)" "$(jq -r '.routines[] | select(.name == "ddot_").callers[] |
        "\(.calls) \(.function) \(.source // "" | sub(".*/"; "")):\(.line)"' profile.json |
        awk '{calls = $1; $1 = ""; sum[$0] += calls} END {for (place in sum) print sum[place] place}' | sort)"
}

place_of() {
    echo "places.cpp:$(grep -n "// $1\$" "$SOURCE" | cut -d: -f1)"
}

has_lines() {
    callers_are "100 solver::step(int, int) $(place_of loop)" "3 solver::norm(int) $(place_of inlined)"
}

@test "callers have their function, file and line, even once the program is gone" {
    reference_blas
    cp "$PLACES" places
    profile --exact -- sh -c './places && rm places'
    has_lines
    check 'row("ddot_") | ((.callers | map(.total_s) | add) - .total_s | fabs) < 1e-7'
}

@test "a separate debug file is used, and without one only the offset is known" {
    reference_blas
    objcopy --only-keep-debug --compress-debug-sections "$PLACES" places.debug
    objcopy --strip-all --add-gnu-debuglink=places.debug "$PLACES" places
    profile --exact -- ./places
    has_lines
    rm places.debug
    profile --exact -- ./places
    callers_are '103 null :null'
    check 'all(row("ddot_").callers[]; .offset > 0 and (.library | endswith("/places")))'
}

@test "damaged debug information costs only the lines" {
    reference_blas
    yes | head -c 100000 >noise
    objcopy --update-section .debug_line=noise --update-section .debug_abbrev=noise "$PLACES" places
    profile --exact -- ./places
    callers_are '103 solver::step(int, int) :null'
}

@test "the time of a shed routine is sampled at its caller" {
    reference_blas
    profile -- "$PLACES" 1500000
    check 'row("ddot_").complete | not'
    check 'row("ddot_") | ((.callers | map(.total_s) | add) - .total_s | fabs) < 1e-6'
    check "row(\"ddot_\").callers[0].line == $(place_of loop | cut -d: -f2)"
}

@test "each call is tied to the profiled routine around it" {
    private_libraries "$BLAS" "$LAPACK"
    profile --exact -- "$PROGRAMS/sizes/dial" lib=liblapack.so.3 '2*dpotrs_ U 4 1 x 4 x 4 x' \
        'dtrsm_ L U N N 3 5 1.0 x 9 x 9'
    check 'row("dtrsm_") | .calls == 5 and ([.callers[] | [.function, .calls]] | sort) ==
        [["call", 1], ["dpotrs_", 2], ["dpotrs_", 2]]'
    grep -A2 '^Who called whom' report | tail -n 2 | sed -E 's/ +([0-9]+) .*/=\1/' >tree
    same $'dpotrs_=2\n  dtrsm_=4' "$(<tree)"
}

@test "the time of a call that has not returned counts at its caller" {
    cc -shared -fPIC -x c -o stub.so - <<<'#include <fcntl.h>
        #include <unistd.h>
        void dgemm_(void) { creat("inside", 0600); pause(); }'
    start "$PROGRAMS/sizes/dial" lib=./stub.so write=ready await=go 'dgemm_ N N 3 5 7'
    eventually test -e ready
    attach --exact -p "$STARTED"
    touch go
    eventually test -e inside
    kill -INT "$PROFILER"
    collect
    check 'row("dgemm_") | .flops == null and .gflops_per_s == null and .callers[0].total_s == .total_s'
}
