#!/usr/bin/env bats
# The monitor's settings, its web server and its textfile.
# shellcheck disable=SC2034,SC2317

load common
load core
load node
load monitor

# Sets KEEPER and SERVER to the pids of the web server's two processes.
find_server() {
    KEEPER=$(pgrep -P "$MONITOR" -x peak-bpf-keep) && SERVER=$(pgrep -P "$KEEPER" -x peak-bpf-http)
}

# send TEXT: opens a connection and leaves it open, as SOCKET, having sent that printf format.
send() {
    exec {SOCKET}<>"/dev/tcp/127.0.0.1/${URL##*:}"
    trap '' PIPE
    # shellcheck disable=SC2059
    printf "$1" 2>/dev/null 1>&"$SOCKET" || true
    trap - PIPE
}

# is_counted JOB: from one page to a later one, its library was watched and none of that was missed.
is_counted() {
    local observed="peak_library_observed_seconds_total\{jobid=\"$1\"" uncounted
    uncounted=${observed/observed/uncounted}
    fetch "$URL/metrics" >before
    is_later() { ! served "$(total "$observed" <before)" "$observed"; }
    eventually is_later && served "$(total "$uncounted" <before)" "$uncounted"
}

@test "monitor: wrong settings are refused in one line" {
    make_cgroup
    local briefly=("$PEAK" monitor --cgroup "$CGROUP" -d 1)

    refused 2 'at least one of --listen' "${briefly[@]}"
    for address in 9100 localhost 127.0.0.1:65536 ::1:80 '[:80' 127.0.0.1:http; do
        refused 2 'is not ADDR:PORT' "${briefly[@]}" --listen "$address"
    done
    refused 2 "no user 'peak-nobody'" "${briefly[@]}" --listen 127.0.0.1:0 --serve-as peak-nobody
    refused 2 "'root' is root" "${briefly[@]}" --listen 127.0.0.1:0 --serve-as root
    refused 1 'missing.*No such file' "${briefly[@]}" --textfile missing/peak.prom
    touch file
    ln -s file link
    refused 2 'not a plain file' "${briefly[@]}" --textfile link
    refused 1 'job-dir.*Not a directory' "${briefly[@]}" --job-dir file

    refused 1 'none.conf: cannot read' "${briefly[@]}" -c none.conf
    printf '# ours\r\ninterval = soon\r\n' >bad.conf
    refused 2 'bad.conf, line 2: --interval' "${briefly[@]}" -c bad.conf
    echo 'listne = 127.0.0.1:0' >bad.conf
    refused 2 "line 1: 'listne' is not a setting" "${briefly[@]}" -c bad.conf
    echo 'exact' >bad.conf
    refused 2 'line 1: .*name = value' "${briefly[@]}" -c bad.conf
    head -c 70000 /dev/zero >bad.conf
    refused 2 'larger than 64 KiB' "${briefly[@]}" -c bad.conf
}

@test "monitor: a file of settings, a textfile, and no socket without an address" {
    prepare_node
    printf '\xef\xbb\xbf[monitor]\r\n textfile = "peak.prom" # here\r\n  Exclude_Job:\xc2\xa0 6, 7\r\ninterval=900' >settings
    start_monitor -c settings --exact
    run_job 5 1001 ddot=300
    run_job 7 1001 ddot=1
    written() { [ "$(total "$1" <peak.prom)" = "$2" ]; }
    eventually written peak_calls_total 300
    written peak_monitor_interval_seconds 0.1
    same 644 "$(stat -c %a peak.prom)"
    same '' "$(find "/proc/$MONITOR/fd" -lname 'socket:*' ! -name '[012]')$(pgrep -P "$MONITOR")"

    run_job 8 1001 dgemm=20
    stop_monitor
    written "$(calls_of 8 dgemm_)" 20
    promtool check metrics <peak.prom
}

@test "monitor: counts by job, user and program, with odd names as text" {
    prepare_node
    start_monitor --listen 127.0.0.1:0 --exact
    status_is 200 /health
    same ok "$(fetch "$URL/health")"
    refused 1 'cannot listen.*in use' "$PEAK" monitor --cgroup "$CGROUP" --listen "${URL#http://}"

    local odd=$'a"} 1\n\\\xff'
    cp puppet "$odd"
    run_job 11 65534 ddot=1000 thread dgemm=7 end fork ddot=1 end join
    start_in_cgroup other env "PBS_JOBID=$odd" "./$odd" dscal=5 await=never
    eventually served 1001 "$(calls_of 11 ddot_)"
    eventually served 5 'peak_calls_total.*dscal_'
    fetch "$URL/metrics" >page
    promtool check metrics <page
    grep -Fx "peak_calls_total{jobid=\"11\",user=\"nobody\",executable=\"$FOLDER/puppet\",library=\"$FOLDER/lib/libblas.so.3\",implementation=\"reference\",group=\"BLAS\",routine=\"dgemm_\"} 7" page
    grep -F 'peak_calls_total{jobid="a\"} 1\\x0a\\\\xff",user="root"' page
    same 1001 "$(total 'peak_(call_duration_seconds_count|sampled_calls_total).*ddot_' <page)"
    same 0 "$(total 'peak_call_uncounted_seconds_total\{jobid="11"' <page)"
    lacks '[{,][pt]id=' page
}

@test "monitor: a hot routine shows as shed, sampled and partly uncounted" {
    prepare_node
    start_monitor --listen 127.0.0.1:0
    start_job 12 1001 dgemm=1 ddot=100000000000
    positive() { fetch "$URL/metrics" | total "$1" | grep -qvx 'none\|0'; }
    eventually positive peak_sheddings_total
    eventually positive 'peak_call_uncounted_seconds_total.*ddot_'
    eventually positive 'peak_call_sampled_seconds_total.*ddot_'
    positive 'peak_overhead_seconds_total\{jobid="12"'
    served 1 "$(calls_of 12 dgemm_)"
}

@test "monitor: the server holds no privilege, comes back, and dies with the monitor" {
    prepare_node
    start_monitor --listen 127.0.0.1:0 --serve-as daemon
    status_is 200 /metrics
    find_server
    for pid in "$KEEPER" "$SERVER"; do
        same '1 1 1 1|1 1 1 1||0000000000000000|0000000000000000|1' "$(
            sed -nE 's/^(Uid|Gid|Groups|CapPrm|CapEff|NoNewPrivs):\s*//p' "/proc/$pid/status" |
                tr '\t' ' ' | paste -sd'|'
        )"
        same '' "$(find "/proc/$pid/fd" -lname '*bpf*' -o -lname '*perf_event*')"
    done
    same TS "$(ps -L -o cls=,comm= -p "$MONITOR" | awk '$2 == "metrics" {print $1}')"

    kill -KILL "$SERVER"
    eventually grep -q 'web server was killed' messages
    eventually status_is 200 /metrics
    find_server
    kill -KILL "$MONITOR"
    eventually has_ended "$KEEPER"
    eventually has_ended "$SERVER"

    start_monitor --listen "${URL#http://}"
    eventually find_server
    kill -KILL "$KEEPER"
    exits 1 wait "$MONITOR"
    grep 'web server running was killed' messages
    eventually has_ended "$SERVER"
}

@test "monitor: slow, many and malformed requests stall nothing" {
    prepare_node
    start_monitor --listen 127.0.0.1:0 --exact --textfile peak.prom
    status_is 404 /metrics/../etc/passwd --path-as-is
    status_is 405 /metrics --data x
    status_is 200 /metrics --head
    find_server
    for request in '\0\xff\r\n\r\n' 'GET\r\n\r\n' 'GET /%%n%%00 HTTP/9\r\n\r\n' 'GET /%0100000d' \
        'GET /metrics HTTP/1.1\r\nContent-Length: -1\r\n\r\n' \
        'GET /metrics HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\nzz\r\n'; do
        send "$request"
    done
    send 'GET /metrics HTTP/1.1\r\nX: '
    local oldest=$SOCKET
    for _ in {1..300}; do
        send 'GET /metr'
    done
    run_job 13 1001 ddot=500
    eventually served 500 peak_calls_total
    timeout 30 cat <&"$oldest" || [ $? != 124 ]
    same 200 "$(fetch --parallel --no-progress-meter -o 'page#1' -w '%{http_code}\n' "$URL/metrics?[1-30]" | sort -u)"

    # Not even a server that reads nothing holds up the rest.
    kill -STOP "$SERVER"
    run_job 13 1001 ddot=1
    eventually grep -q '^peak_calls_total.* 501$' peak.prom
    kill -CONT "$SERVER"
    eventually served 501 peak_calls_total
    lacks 'web server' messages
}

@test "monitor: the shipped unit is sound, and its capabilities and settings suffice" {
    prepare_node
    local unit=peak-bpf-monitor.service capabilities
    sed "s|/usr/local/bin/peak-bpf|$PEAK|" "$SHIPPED/$unit" >"$unit"
    systemd-analyze verify --man=no "./$unit" 2>complaints
    lacks "$unit" complaints
    systemd-analyze security --offline=true --threshold=55 "./$unit" >/dev/null

    capabilities=$(sed -n 's/^CapabilityBoundingSet=//p' "$unit" | xargs | sed 's/CAP_/,+/g; s/ //g')
    LAUNCHER=(prlimit --nofile=1024 --memlock=8388608 --rtprio=0
        setpriv --no-new-privs --bounding-set "-all${capabilities,,}")
    install -d -m 700 -o 1001 home
    install -m 700 -o 1001 "$BLAS" home
    install -d -m 755 -o 1002 exporter
    sed 's/^#\([a-z]\)/\1/; s/alice, 1001/1003/' "$SHIPPED/monitor.conf" >settings
    start_monitor -c settings --listen 127.0.0.1:0 --textfile exporter/peak.prom --job-dir jobs
    LD_LIBRARY_PATH=$PWD/home PBS_JOBID=14.pbs start_in_cgroup user \
        setpriv --reuid 1001 --regid 1001 --clear-groups ./puppet await=go dgemm=40
    eventually served 1 'peak_library_info\{jobid="14.pbs".*/home/'
    eventually served 2 peak_probed_files
    eventually grep -q "LEASE.* $MONITOR .*:$(stat -c %i home/libblas.so.3) " /proc/locks
    ! chrt --rr 1 true || chrt -p "$MONITOR" | grep SCHED_RR
    eventually is_counted 14.pbs
    touch go
    eventually served 40 "$(calls_of 14.pbs dgemm_)"
    stop_monitor
    same '1001 600' "$(stat -c '%u %a' jobs/14.pbs@*)"
    grep '^peak_calls_total.* 40$' exporter/peak.prom
}
