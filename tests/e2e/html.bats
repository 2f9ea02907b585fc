#!/usr/bin/env bats
# The HTML report in a real browser.
# shellcheck disable=SC2016

load common
load browser

MARKUP='</title></style><img src=x onerror="window.hacked=1"><script>window.hacked=1</script>'\''&lt;'

setup_file() {
    if ! command -v chromium >/dev/null || ! command -v chromedriver >/dev/null; then
        skip "needs chromium and chromedriver"
    fi
    start_browser "$BATS_FILE_TMPDIR"
}

teardown_file() {
    stop_browser
}

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    screen 1280 800 light
    console >/dev/null
}

# show_made_up RANKS SUFFIX
show_made_up() {
    "$PROGRAMS/showcase" profile.peak "$@"
    show
}

show() {
    "$PEAK" report --format html profile.peak >page.html
    visit page.html
}

# is EXPRESSION EXPECTED
is() {
    local found
    found=$(evaluate "$1")
    [ "$found" = "$2" ] || {
        echo "$1 is $found, not $2" >&2
        return 1
    }
}

routines_are() {
    is 'all("#routines .sheet")[0].innerText.match(/^(d|MPI_)\w+/gm).join(" ")' "$1"
}

sort_by() {
    click "//section[@id='routines']//th/button[.='$1']"
}

paper_is() {
    is 'getComputedStyle(document.querySelector(".card")).backgroundColor' "$1"
}

@test "a real run's page has its calls, and its first screen says where the time went" {
    [ "$(id -u)" = 0 ] || skip "needs root"
    private_libraries "$BLAS"
    profile --exact -g BLAS -- "$PROGRAMS/core/layers" blas "" libblas.so.3
    show
    is 'all("#routines table")[0].tBodies[0].rows.length' "$(jq '.routines | length' profile.json)"
    is 'all("#routines tr").find((row) => row.cells[0].textContent === "dgemm_")
        .cells[all("#routines th").findIndex((heading) => heading.textContent === "Calls")].textContent' 5
    is '[".answer", ".divided", ".verdict"].every((name) => all(name)[0].getBoundingClientRect().bottom < 800)' true
    [ "$(console)" = '[]' ]
}

@test "names with markup stay text" {
    show_made_up 4 "$MARKUP"
    is 'all("h1")[0].textContent' "mpirun ./solver$MARKUP"
    is 'all("#routines td")[0].textContent' "dgetrf_$MARKUP"
    is 'all("#calls td")[all("#calls td").length - 4].textContent' "solve$MARKUP"
    is 'document.title' "mpirun ./solver$MARKUP · peak-bpf profile"
    is '[all("img").length, all("script").length, window.hacked].join()' 0,1,
    [ "$(console)" = '[]' ]
}

@test "the page loads nothing, and its policy refuses what is added to it" {
    show_made_up 4 ''
    is 'performance.getEntriesByType("resource").length' 0
    echo 'window.hacked = 1' >other.js
    sed 's|</main>|&<script src="other.js"></script><script>window.hacked = 1</script>|' page.html >changed.html
    visit changed.html
    is 'window.hacked' null
    console | jq -e 'map(select(.message | contains("Content Security Policy"))) | length == 2'
}

@test "a heading sorts by value in both directions, with what is unknown last" {
    show_made_up 4 ''
    routines_are 'dgetrf_ dgemm_ MPI_Allreduce MPI_Send ddot_ dnrm2_ dsyev_'
    sort_by Max
    routines_are 'dgetrf_ dgemm_ dnrm2_ MPI_Send MPI_Allreduce ddot_ dsyev_'
    sort_by Max
    routines_are 'ddot_ MPI_Allreduce MPI_Send dnrm2_ dgemm_ dgetrf_ dsyev_'
    sort_by Routine
    routines_are 'ddot_ dgemm_ dgetrf_ dnrm2_ dsyev_ MPI_Allreduce MPI_Send'
    [ "$(console)" = '[]' ]
}

@test "a long table starts short, sorts all its rows, and is whole without the script" {
    jq -nc '{format: "peak-bpf-profile", version: 1, records: {library: 1, routine: 30, process: 1, thread: 1, tally: 30}},
        {type: "library", path: "libblas.so.3"},
        (range(30) | {type: "routine", name: "d\(.)", library: 0}),
        {type: "process", pid: 7}, {type: "thread", tid: 7, run_ns: 9000},
        (range(30) | {type: "tally", routine: ., calls: (. + 1), timed_calls: (. + 1), total_ns: (100 - .)}),
        {type: "end"}' >profile.peak
    show
    routines_are "$(echo d{0..19})"
    sort_by Calls
    routines_are "$(echo d{29..10})"
    click '//button[.="Show all 30 rows"]'
    routines_are "$(echo d{29..0})"
    sed '/^<script>/,/<\/script>$/d' page.html >plain.html
    visit plain.html
    routines_are "$(echo d{0..29})"
    is 'all("button").length' 0
}

@test "it follows the system into the dark, and the button overrules the system" {
    local white='rgb(255, 255, 255)' dark='rgb(25, 31, 41)'
    show_made_up 4 ''
    paper_is "$white"
    screen 1280 800 dark
    paper_is "$dark"
    click //nav/button
    paper_is "$white"
    screen 1280 800 light
    click //nav/button
    paper_is "$dark"
}

@test "4,096 ranks with long names fit a phone's width" {
    screen 360 740 light
    show_made_up 4096 "$(printf 'x%.0s' {1..300})"
    is 'document.documentElement.scrollWidth' 360
    is 'all(".heatmap .plot").filter((plot) => plot.getBoundingClientRect().height > 200).length' 6
    [ "$(console)" = '[]' ]
}

@test "it prints every section and the widest table whole, on white even from the dark" {
    screen 1280 800 dark
    show_made_up 4 ''
    click //nav/button
    click //nav/button
    print_page page.pdf
    pdftotext -layout page.pdf page.txt
    local heading
    while read -r heading; do
        grep -qF "$heading" page.txt
    done < <(evaluate 'all("h2").map((heading) => heading.textContent).join("\n")')
    grep -qE 'dgemm_ +25.7% .* 300 GFLOP +29.1' page.txt
    run ! grep -F 'Light / dark' page.txt
    # The page's mean grey, from 0 to 255.
    pdftoppm -gray -r 10 -singlefile page.pdf first
    (($(od -An -v -tu1 -w1 first.pgm | awk '{sum += $1} END {print int(sum / NR)}') > 200))
}
