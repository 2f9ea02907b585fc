#!/usr/bin/env bats
# The advise command, a site's rules, and the findings at the end of reports.
# shellcheck disable=SC2016

load common
load advice
load ids

# rule NAME BODY: saves a rule whose function `detect` has that body, from its third line on.
rule() {
    mkdir -p rules
    printf 'return { description = "About %s.",\ndetect = function(profile)\n%s\nend }\n' "$1" "$2" >"rules/$1.lua"
}

use_sample() {
    cp "$ROOT/tests/samples/profile-v1.peak" profile.peak
    : >out
}

@test "the example in docs/rules.md works" {
    mkdir rules
    awk '/^```/ {inside = /lua/; next} inside' "$ROOT/docs/rules.md" >rules/slow-eigensolver.lua
    private_libraries "$LIBDIR"/openblas-pthread/lib{openblas.so.0,blas.so.3,lapack.so.3}
    profile --exact -t dsyev_ --rules rules -- "$PROGRAMS/advice/eigenvectors" fault
    grep -q '^1\. QR iteration on large matrices \[slow-eigensolver\]' report
    advise --rules rules
    finds slow-eigensolver "(.lost_s / $(jq '.routines[0].total_s' profile.json) - 0.6 | fabs) < 0.001"
    finds slow-eigensolver '.sites[0].routine == "dsyev_" and (.evidence | startswith("1 call of"))'

    profile --exact -t dsyev_ -- "$PROGRAMS/advice/eigenvectors" twin
    advise --rules rules
    silent slow-eigensolver
}

@test "reports end with the worst three, and advise lists all" {
    use_sample
    rule many 'for i = 1, 4 do profile.report { lost = 1000 * i, evidence = "Seen " .. i, advice = "Mend " .. i } end'
    "$PEAK" advise --rules rules profile.peak >all
    [ "$(grep -o 'Mend [0-9]' all | paste -sd,)" = "Mend 4,Mend 3,Mend 2,Mend 1" ]
    for format in text html; do
        "$PEAK" report --format $format --rules rules profile.peak >report.$format
        [ "$(grep -o 'Mend [0-9]' report.$format | paste -sd,)" = "Mend 4,Mend 3,Mend 2" ]
    done
    tail -n 1 report.text | grep -q 'Mend 2'
}

@test "a rule's text stays text" {
    use_sample
    rule odd 'local text = "<b>&\27[2J\n\255%s"
        profile.note(text)
        profile.report { lost = 1000, evidence = text, advice = text, sites = { { routine = text, where = text } } }'
    "$PEAK" advise --rules rules profile.peak >shown
    "$PEAK" report --rules rules profile.peak >>shown
    grep -qF '<b>&\x1b[2J\x0a\xff%s' shown
    "$PEAK" report --format html --rules rules profile.peak >page
    grep -qF '&lt;b&gt;&amp;' page
    run ! grep -F '<b>&' page
    advise --rules rules
    finds odd '.evidence | startswith("<b>&")'
    run ! grep -a $'\e' shown page advice.json
    iconv -f utf-8 -t utf-8 shown page advice.json >/dev/null
}

@test "broken rules are named with their lines, and the others still run" {
    use_sample
    rule good 'profile.report { lost = 1000, evidence = "e", advice = "a" }'
    rule endless 'while true do pcall(string.find, ("a"):rep(200), ("a*"):rep(20) .. "b") end'
    rule misspelt 'if then'
    rule writer 'io.open("made", "w")'
    mkfifo rules/pipe.lua
    "$PEAK" advise --format json --rules rules profile.peak >advice.json 2>messages
    cat messages
    finds good '.lost_s == 1000'
    grep -q 'rules/endless.lua:3: it was stopped after' messages
    grep -q 'rules/misspelt.lua:3: unexpected symbol' messages
    grep -q "rules/writer.lua:3: .*global 'io'" messages
    grep -q 'rules/pipe.lua: it is not a regular file' messages
    jq -e '.failures | length == 4' advice.json
    [ ! -e made ]
}

@test "wrong usage is explained, and a missing folder stops a run before it starts" {
    use_sample
    run -2 "$PEAK" advise --format csv profile.peak
    [[ $output == *"only text or json"* ]]
    run -1 "$PEAK" advise absent.peak
    [[ $output == *absent.peak* ]]
    run -1 "$PEAK" advise --rules absent profile.peak
    [[ $output == *"--rules: cannot read 'absent'"* ]]
    run -125 "$PEAK" --rules absent -- touch ran
    [ ! -e ran ]
}

@test "under sudo, root is given up for good where a user's rules run" {
    use_sample
    rule mine 'profile.report { lost = 1000, evidence = "e", advice = "Mend it" }'
    chmod -R a+rX .
    for command in advise report; do
        ends_as_user $command --rules rules profile.peak
        grep -q 'Mend it' said
    done
    ends_as_user diff profile.peak profile.peak
    ends_as_user -t ddot_ --rules rules -- true
    grep -q 'Mend it' said
}
