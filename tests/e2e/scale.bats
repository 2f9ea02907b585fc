#!/usr/bin/env bats
# peak-bpf scale. Where times matter the program sleeps, and --cores lets all its threads count.
# shellcheck disable=SC2016,SC2030,SC2031

load common
load core
load browser
load ids

NOBODY=65534

setup() {
    [ "$(id -u)" = 0 ] || skip "needs root"
    PLACE=$(mktemp -d /tmp/peak-test.XXXXXX)
    chown "$NOBODY" "$PLACE"
    cd "$PLACE" || return
    cp "$PROGRAMS/sleeper" .
    private_libraries "$LIBDIR/libgomp.so.1"
    export OMP_WAIT_POLICY=passive
}

teardown() {
    stop_started
    stop_browser
    rm -rf "${PLACE:-}"
}

# study OPTION...: leaves the text in report and the rest in messages.
study() {
    local code=0
    "${AS[@]}" "$PEAK" scale -o out --baseline none "$@" >report 2>messages || code=$?
    cat messages report
    return "$code"
}

without_privilege() {
    cp "$PEAK" .
    PEAK=$PWD/peak-bpf
    AS=(setpriv --reuid "$NOBODY" --regid "$NOBODY" --clear-groups)
}

# holds FILTER: the jq filter is true of study.json.
holds() {
    jq -e "def left_out(\$name): .left_out[] | select(.section == \$name) | .reason; $1" \
        out/study.json >/dev/null || {
        echo "not true of the study: $1" >&2
        return 1
    }
}

@test "a known serial fraction is recovered within 0.1, with no configuration and no privilege" {
    without_privilege
    for attempt in 1 2 3; do
        study --threads 1,2,4 --cores 4 --count 2 ./sleeper 450 1050 0
        delays='[.runs[] | .wall_s - 0.45 - 1.05 / .threads]'
        holds "$delays | length == 6 and min >= 0"
        if holds "$delays | max < 0.08"; then break; fi
        ((attempt < 3)) || skip "the machine is too loaded even to sleep on time"
    done
    holds '.serial_fraction > 0.2 and .serial_fraction < 0.4'
    holds '.serial_fraction as $s | .thread_scaling | .fitted_points == 3 and .low <= $s and $s <= .high'
    holds '.parts == null and (left_out("Routines and regions") | test("no privilege"))'
    grep -q '^Routines and regions  *no privilege' report
    grep -q '^\[3/[0-9]*\] Timing with 1 thread; about .* left$' messages
}

@test "under sudo the uneven region is named, and nothing of the user's runs as root" {
    cat >hotspot.cfg <<'END'
[hotspot]
clean = id -u >>users
build = id -u >>users
run = id -u >>users; echo "${LD_AUDIT:+probed}" >>runs; OMP_NUM_THREADS={0} ./{2} 0 200 800
count = 1
END
    SUDO_UID=$NOBODY SUDO_GID=$NOBODY study --threads 4 --cores 4 sleeper
    same "$NOBODY" "$(stat -c %u out out/* | cat - users | sort -u)"
    same ',,,,probed,probed' "$(paste -sd, runs)"
    holds '.limits[] | select(.part == "share_unevenly._omp_fn.0") | .advice | test("uneven")'
    holds '.parts[] | select(.name == "share_unevenly._omp_fn.0") | (.source | test("^sleeper.c:"))
        and (.points[1] | .team == 4 and .time_s > 0.79 and .imbalance > 0.3)'
    holds '.parts[] | select(.name == "share_evenly._omp_fn.0") | [.points[].calls] == [1, 4]'
}

@test "under sudo, files are read and written with the user's rights" {
    install -d -m 700 private
    echo 'run = true' >private/hotspot.cfg
    export SUDO_UID=$NOBODY SUDO_GID=$NOBODY
    run -1 study -c private/hotspot.cfg
    [[ $output == *'cannot read private/hotspot.cfg: Permission denied'* ]]
    run -1 study -o private/out true
    [[ $output == *'cannot write private/out: Permission denied'* ]]
}

@test "under sudo, root is given up for good where a user's rules run" {
    mkdir rules
    echo 'error("it has run")' >rules/mine.lua
    ends_as_user scale --rules rules -o out --baseline none --threads 1 --count 1 true
    grep -q 'it has run' said
}

@test "a library's routines are followed over the threads, and a site's rules give advice" {
    reference_blas
    mkdir rules
    echo 'error("it is broken")' >rules/broken.lua
    study --threads 1,2 --cores 2 --count 1 --rules rules "$PUPPET" dgemm=5
    holds '.parts[] | select(.name == "dgemm_") | .kind == "routine" and
        [.points[] | [.threads, .team, .calls]] == [[1, 1, 5], [2, 1, 5]]'
    holds '.findings | type == "array"'
    grep -q 'A rule failed: .*broken.lua' report
}

@test "a sample gets every section, and a page that loads cleanly and prints" {
    study --baseline quick --sizes 200,400 --threads 1,2,3 --cores 2 --count 1 matrix
    holds '[.thread_scaling.points[].fitted] == [true, true, false]'
    holds '[.runs[] | [.threads, .size]] | sort == [[1, 400], [2, 200], [2, 400], [3, 400]]'
    holds 'all(.runs[]; .peak_bytes > 24 * .size * .size and .minor_faults > 0)'
    holds '[.levels[].level] == ["-O0", "-O1", "-O2", "-O3"] and .size_scaling.exponent != null'
    holds 'any(.loops[]; .vectorized) and any(.loops[]; .why_not)'
    holds 'any(.hot_lines[]; .function == "multiply._omp_fn.0" and (.text | test("c\\[i|j < n")))'
    holds 'any(.counters[]; .name == "task_clock_ns")'
    holds '.system | .gflops_per_s > 0 and .memory_bytes_per_s > 0 and (.compiler | test("GCC|clang"))'
    holds ".system | .hardware_threads == $(env -u OMP_NUM_THREADS nproc) and (.kernel | contains(\"$(uname -r)\"))"

    command -v chromedriver >/dev/null || skip "needs chromium and chromedriver"
    start_browser "$BATS_TEST_TMPDIR"
    visit out/report.html
    same '[]' "$(console)"
    same 0 "$(evaluate 'performance.getEntriesByType("resource").length')"
    same true "$(evaluate 'all("#threads circle").length > 5 && all("#sizes .plot").length == 1')"
    screen 400 800 dark
    same true "$(evaluate 'document.documentElement.scrollWidth <= innerWidth')"
    print_page study.pdf
    pdftotext study.pdf
    for heading in 'Thread scaling' 'Routines and regions' 'Size scaling' Stability 'Hot functions' \
        'Optimization levels' Vectorization 'Resource use' System; do
        grep -q "$heading\$" study.txt
        grep -qx "$heading" report
    done
}

@test "a threaded library's routine has its workers in its imbalance" {
    (($(env -u OMP_NUM_THREADS nproc) > 1)) || skip "needs two processors"
    cp -L "$LIBDIR"/openblas-pthread/{libblas.so.3,libopenblas.so.0} lib/
    unset OPENBLAS_NUM_THREADS
    study --threads 2 --cores 2 --count 1 "$PROGRAMS/multiplier"
    holds '.parts[] | select(.name == "dgemm_") | [.points[] | [.has_workers, .imbalance_quality]] ==
        [[false, "unknown"], [true, "estimate"]]'
}

@test "HPCC's figures are added where it is installed" {
    command -v hpcc >/dev/null || skip "needs hpcc"
    AS=(taskset -c "$(awk '/^Cpus_allowed_list/ {print $2 + 0}' /proc/self/status)")
    study --baseline full --count 1 true
    if holds 'left_out("HPCC") | test("busy")'; then skip "the machine is too loaded for HPCC"; fi
    holds '.system.hpcc | .ranks == 1 and .hpl_gflops_per_s > 0 and .triad_bytes_per_s > 0'
    holds '.thread_scaling.cores == 1 and (left_out("Thread scaling") | test("one core"))'
}

@test "a configuration that lies with its program runs there, and one that lies apart runs here" {
    without_privilege
    mkdir -m 777 solver apart
    touch solver/solver.c
    echo 'run = echo {2} >ran' | tee solver/hotspot.cfg >apart/hotspot.cfg
    study --threads 1 --count 1 solver
    same solver "$(cat solver/ran)"
    [ ! -e ran ]
    study --threads 1 --count 1 -c apart/hotspot.cfg -- other -n 'a b'
    same 'other -n a b' "$(cat ran)"
}

@test "the other samples build without a warning, and run" {
    for sample in heat2d mandel; do
        printf 'build = cc -Wall -Wextra -Werror -fopenmp -o %s %s.c\n' "$sample" "$sample" >plain.cfg
        study -d -c plain.cfg --sizes 100 --threads 1 --count 1 "$sample"
        cp messages "said-$sample"
    done
    grep -q 'heat2d: step 0, heat 208000.0' said-heat2d
    grep -q 'mandel: the area is 1\.5' said-mandel
}

@test "with no argument, hotspot.cfg says all, and the folder names the program" {
    mkdir solver
    cd solver
    without_privilege
    chown "$NOBODY" .
    printf 'all:\n\techo "$(CFLAGS)" >>flags; cp /bin/echo solver\nclean:\n\trm solver\n' >Makefile
    printf '\xef\xbb\xbf[hotspot]\r\nrange : 10, 30, 10\r\ncflags=-O2 -Wall\r\nbuild=CFLAGS='"'{0}'"' make\r
clean=make clean\r\nrun=./{2} {0} {1} >>log\r\ncount=4\r\nthreads=1\r\nbaseline=none\r\n' >hotspot.cfg
    "${AS[@]}" "$PEAK" scale >report
    mv solver-study out
    holds '[.runs[].size] == [10, 20, 30, 10, 20, 30, 10, 20, 30, 10] and .stability.count == 4'
    holds '([.stability.histogram[].count] | add) == 4'
    holds '([.runs[] | select(.size == 10) | .wall_s | log] | add / 4 | exp) / .stability.geometric_mean_s
        | . > 0.9999 and . < 1.0001'
    same '1 10,1 20,1 30' "$(sort -u log | paste -sd,)"
    same '-O2 -Wall -g,-Wall -O0 -g,-Wall -O1 -g,-Wall -O2 -g,-Wall -O3 -g,-O2 -Wall -g' \
        "$(grep -v 'vec' flags | paste -sd,)"
}

@test "a build that does not rebuild gives no levels" {
    without_privilege
    echo 'build = true {0}; [ -e copy ] || cp sleeper copy' >hotspot.cfg
    study --threads 1 --count 1 copy 0 0 0
    holds '.levels == [] and (left_out("Optimization levels") | test("clean"))'
    holds '.flags == "-O3 -g" and all(.warnings[]; test("as it was") | not)'
    study --threads 1 --count 1 copy 0 0 0
    holds '.flags == null and any(.warnings[]; test("left the program as it was"))'
}

@test "flags that the Makefile overrides are not reported, and nor are levels" {
    without_privilege
    echo 'int main(void) { return 0; }' >solver.c
    printf '%s\n' "build = CFLAGS='{0}' make" 'clean = rm solver' >hotspot.cfg
    for assignment in = +=; do
        printf 'CFLAGS %s -O2\nsolver: solver.c\n' "$assignment" >Makefile
        MAKEFLAGS='' study --threads 1 --count 1 solver
        holds '.flags == null and .levels == [] and (left_out("Optimization levels") | test("make CFLAGS="))'
        holds 'all(.warnings[]; test("other flags|as it was") | not)'
    done
}

@test "what a run leaves in another session is ended, but not a child that we began with" {
    without_privilege
    echo 'sleep 100 & echo $! >>children; echo >ready; wait' >daemon
    mkfifo -m 666 ready
    echo 'run = setsid sh daemon & read -r line <ready' >hotspot.cfg
    sh -c 'sleep 100 >/dev/null 2>&1 3>&- & echo $! >elder; exec "$@"' - \
        "${AS[@]}" "$PEAK" scale -o out --baseline none --threads 1 --count 1 >report
    eventually has_state "$(cat elder)" S
    kill "$(cat elder)"
    [ -s children ]
    while read -r child; do has_ended "$child"; done <children
}

@test "Ctrl-Z stops the program too, and that run is repeated" {
    without_privilege
    echo 'run = echo >>runs; [ $(wc -l <runs) != 2 ] || {{ echo $$ >child; exec sleep 100; }}' >hotspot.cfg
    set -m # the kernel drops SIGTSTP in an orphaned process group, which ours may be
    start env --default-signal=TSTP "${AS[@]}" "$PEAK" scale -o out --baseline none --threads 1 --count 1 >report
    set +m
    eventually test -s child
    kill -TSTP "$STARTED"
    eventually is_stopped "$STARTED"
    eventually is_stopped "$(cat child)"
    kill -CONT "$STARTED"
    eventually has_state "$(cat child)" S
    kill "$(cat child)"
    eventually has_ended "$STARTED"
    holds '(.runs | length) == 1 and .failures == []'
    same 4 "$(wc -l <runs)"
}

@test "a failed build shows its command and output" {
    echo 'build = echo no such header {0}; exit 3' >hotspot.cfg
    run -1 study solver
    [[ $output == *'a build exited with status 3:'*'$ echo no such header -O3 -g; exit 3'*'  no such header -O3'* ]]
    [ ! -e out ]
}

@test "runs that fail or time out are shown, and are in no figure" {
    without_privilege
    cat >hotspot.cfg <<'END'
sizes = 1,2,3,4,5
run = case {1} in
        2) echo '<b>out of' memory >&2; exit 9;;
        4) sleep 100 & echo $! >child; wait;;
      esac
END
    run -1 study --threads 1 --count 2 --timeout 2
    [[ $output == *'a run exited with status 9:'*'<b>out of memory'*'a run timed out after 2 s'* ]]
    holds '[.runs[].size] == [1, 3, 1, 3] and [.size_scaling.points[].size] == [1, 3]'
    holds '[.failures[].times] == [2, 1] and .thread_scaling.points[0].size == 3'
    grep -q '&lt;b&gt;out of memory' out/report.html
    eventually has_ended "$(cat child)"
}

@test "Ctrl-C ends the run and reports what there is" {
    echo 'run = echo >>runs; [ $(wc -l <runs) -lt 4 ] || {{ echo $$ >child; exec sleep 100; }}' >hotspot.cfg
    start "$PEAK" scale -o out --threads 1 >report
    eventually test -s child
    kill -INT "$STARTED"
    wait "$STARTED"
    has_ended "$(cat child)"
    holds '.interrupted and (.runs | length) == 2 and .failures == [] and .serial_fraction == null'
    grep -q 'The study was interrupted' report out/report.html
}

@test "what cannot be studied is a usage error that says why" {
    run -2 study
    [[ $output == *'no hotspot.cfg here'*'matrix, heat2d or mandel'* ]]
    run -2 study absent
    [[ $output == *"'absent' is no executable file"* ]]
    run -2 study --threads 1,two ./sleeper
    [[ $output == *"--threads: 'two' is not a whole number"* ]]
    run -2 study ./sleeper '{size}'
    [[ $output == *'add --sizes'* ]]
    printf '[hotspot]\n\nrun = ./sleeper {1}\n' >hotspot.cfg
    run -2 study
    [[ $output == *'hotspot.cfg, line 3: the command takes a size'* ]]
}
