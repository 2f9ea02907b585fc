#!/usr/bin/env bats
# Two profiles side by side.
# shellcheck disable=SC2016

load common
load core

SAMPLE=$ROOT/tests/samples/profile-v1.peak

@test "diff matches a routine across libraries and spellings" {
    reference_blas
    profile --exact -g BLAS -- "$PUPPET" dgemm=2 ddot=5
    # As another library would name the same calls.
    zcat <profile.peak | jq -c 'if .type == "routine" and .name == "dgemm_" then .name = "cblas_dgemm64_"
        elif .type == "library" then .path += ".other" else . end' >renamed.peak
    "$PEAK" diff --format json profile.peak renamed.peak >profile.json
    check 'row("dgemm") | .a.calls == 2 and .b.calls == 2 and .b.routines[0].name == "cblas_dgemm64_"'
    check 'row("dgemm") | .ratio == 1 and .verdict == "within_error"'
    check 'row("ddot_") | .a.calls == 5 and .a.routines[0].library != .b.routines[0].library'
    "$PEAK" diff profile.peak renamed.peak >text
    grep -F 'dgemm is dgemm_ in A and cblas_dgemm64_ in B' text
    [ "$(wc -L <text)" -le 80 ]
    [ "$("$PEAK" diff --format csv profile.peak renamed.peak |
        mlr --icsv --onidx filter '$routine == "ddot_"' 'then' cut -f calls_b)" = 5 ]
}

@test "diff names a wrong format and a missing file" {
    run -2 "$PEAK" diff --format html "$SAMPLE" "$SAMPLE"
    [[ $output == *"choose text, csv or json"* ]]
    run -1 "$PEAK" diff "$SAMPLE" absent.peak
    [[ $output == *"'absent.peak': No such file"* ]]
}
