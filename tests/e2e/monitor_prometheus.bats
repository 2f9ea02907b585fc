#!/usr/bin/env bats
# The monitor with Debian's Prometheus and node_exporter, and the rules and dashboard that it ships.

load common
load core
load node
load monitor

# serve NAME OPTION...: starts that server on a free port of the loopback. Sets ADDRESS.
serve() {
    start "$@" --web.listen-address 127.0.0.1:0 >"$1.log" 2>&1
    eventually grep -qs '"Listening on" address=127.0.0.1:[1-9]' "$1.log"
    ADDRESS=$(sed -n 's/.*"Listening on" address=\([0-9.:]*\).*/\1/p' "$1.log")
}

# Scrapes the monitor as the job `peak`, and its textfile as the job `node`.
start_prometheus() {
    serve prometheus-node-exporter --collector.disable-defaults --collector.textfile \
        --collector.textfile.directory exporter
    cat >prometheus.yml <<END
global: {scrape_interval: 500ms, evaluation_interval: 500ms}
rule_files: ['$SHIPPED/rules.yml']
scrape_configs:
  - {job_name: peak, static_configs: [{targets: ['${URL#http://}']}]}
  - {job_name: node, static_configs: [{targets: ['$ADDRESS']}]}
END
    serve prometheus --config.file prometheus.yml --storage.tsdb.path data
    eventually yields 2 'sum(up)'
}

# values QUERY: prints them, one a line. Starting jq for each would take most of the test's time.
values() {
    fetch --data-urlencode "query=$1" "http://$ADDRESS/api/v1/query" |
        grep -oP '"value":\[[0-9.]+,"\K[^"]+'
}

# yields VALUE QUERY
yields() {
    [ "$(values "$2")" = "$1" ]
}

has_data() {
    values "$1" | grep -qvx 'NaN\|[-+]Inf'
}

# With the variables that Grafana would fill in.
dashboard_queries() {
    # shellcheck disable=SC2016
    jq -r '(.panels[].targets[]?.expr), (.templating.list[].query | capture("label_values\\((?<metric>.*), (?<label>.*)\\)")? | "\(.metric){\(.label)!=\"\"}")' \
        "$SHIPPED/dashboard.json" |
        sed 's/\$jobid/31/g; s/\$__rate_interval/10m/g; s/\$__range/1h/g; s/ or vector(0)//'
}

# Each record's name, and each alert without its threshold.
rule_queries() {
    fetch "http://$ADDRESS/api/v1/rules" | jq -r '.data.groups[].rules[] |
        if .type == "recording" then .name else .query | sub(" (> [0-9.]+|unless up == 1)$"; "") end'
}

@test "Prometheus: the rules pass their tests" {
    promtool check rules "$SHIPPED/rules.yml"
    promtool test rules "$SHIPPED/rules_test.yml"
}

@test "Prometheus: PromQL finds the known counts, and every shipped query has data" {
    prepare_node
    mkdir exporter
    cp "$PROGRAMS/monitor/exchange" .
    private_libraries "$LIBDIR/libmpich.so.12"
    start_in_cgroup "$(slurm_job 31)" ./exchange exchanging 10 800
    eventually grep -q libmpich "/proc/$STARTED/maps"
    start_monitor --listen 127.0.0.1:0 --textfile exporter/peak.prom -g BLAS,MPI --exact --max-series 1000
    start_prometheus

    start_job 31 65534 ddot=1000 dgemm=50 await=more ddot=234 dgemm=1 await=never
    eventually yields 1000 'peak_calls_total{job="peak", jobid="31", user="nobody", routine="ddot_"}'
    touch more exchanging
    for job in peak node; do
        eventually yields 1234 "peak_calls_total{job=\"$job\", jobid=\"31\", group=\"BLAS\", routine=\"ddot_\"}"
        eventually yields 51 "sum({__name__=~'peak_(call_duration_seconds_bucket|sampled_calls_total)',
            job='$job', routine='dgemm_', le=~'|.Inf'})"
    done
    # The puppet's vectors have 4 elements.
    eventually yields $((1234 * 2 * 4)) 'peak_flops_total{job="peak", routine="ddot_"}'
    eventually yields 8000 'peak_mpi_bytes_total{job="peak", routine="MPI_Send"}'
    eventually yields 1 'count(peak_library_info{job="peak", jobid="31", implementation="reference"})'

    # A job that is over between two scrapes: increase() needs its series to start at 0, which
    # only a scrape that timed out can have missed.
    run_job 32 1001 dscal=77
    local series='peak_calls_total{job="peak", jobid="32"}[1h]'
    eventually yields 77 "max_over_time($series)"
    yields 0 "min_over_time($series)" || yields 0 'min_over_time(up{job="peak"}[1h])'

    for i in {1..20}; do
        cp puppet "copy$i"
        in_cgroup "$(slurm_job 33)" setpriv --reuid 1002 "./copy$i" ddot=5
    done
    eventually yields 100 'sum(peak_calls_total{job="peak", jobid="33"})'
    yields 1 'max_over_time(scrape_samples_scraped{job="peak"}[1h]) <= bool 1000'

    dashboard_queries >queries
    rule_queries >>queries
    (($(wc -l <queries) > 40))
    while read -r query; do
        eventually has_data "$query"
    done <queries
    yields 0 'sum(resets(peak_calls_total[1h])) + sum(resets(peak_call_seconds_total[1h]))'
    yields 0 'max_over_time(node_textfile_scrape_error[1h])'
}
