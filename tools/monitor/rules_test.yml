rule_files: [rules.yml]
evaluation_interval: 1m

tests:
  - name: a job on two nodes, of which one sheds its routine half of the time
    interval: 1m
    input_series:
      - {series: 'peak_calls_total{instance="a", jobid="7", user="ada", group="BLAS", routine="dgemm_"}', values: 0+600x40}
      - {series: 'peak_calls_total{instance="b", jobid="7", user="ada", group="BLAS", routine="dgemm_"}', values: 0+300x40}
      - {series: 'peak_call_seconds_total{instance="a", jobid="7", user="ada", group="BLAS", routine="dgemm_"}', values: 0+45x40}
      - {series: 'peak_call_observed_seconds_total{instance="a", jobid="7", user="ada", group="BLAS", routine="dgemm_"}', values: 0+60x40}
      - {series: 'peak_call_observed_seconds_total{instance="b", jobid="7", user="ada", group="BLAS", routine="dgemm_"}', values: 0+60x40}
      - {series: 'peak_call_uncounted_seconds_total{instance="a", jobid="7", user="ada", group="BLAS", routine="dgemm_"}', values: 0x40}
      - {series: 'peak_call_uncounted_seconds_total{instance="b", jobid="7", user="ada", group="BLAS", routine="dgemm_"}', values: 0+30x40}
      - {series: 'peak_library_seconds_total{instance="a", jobid="7", user="ada", implementation="reference", library="/lib/libblas.so.3"}', values: 0+45x40}
      - {series: 'peak_library_seconds_total{instance="a", jobid="8", user="bob", implementation="reference", library="/lib/liblapack.so.3"}', values: 0+45x40}
      - {series: 'peak_run_seconds_total{instance="a", jobid="7", user="ada"}', values: 0+60x40}
      - {series: 'peak_run_seconds_total{instance="a", jobid="8", user="bob"}', values: 0x40}
      - {series: 'peak_overhead_seconds_total{instance="a", jobid="7", user="ada"}', values: 0+3.75x40}
      - {series: 'peak_overhead_seconds_total{instance="a", jobid="8", user="bob"}', values: 0+1x40}
      - {series: 'peak_program_flops_total{instance="a", jobid="7", user="ada"}', values: 0+61440x40}
    promql_expr_test:
      - expr: sum(jobid_routine:peak_calls:rate5m)
        eval_time: 10m
        exp_samples: [{value: 15}]
      - expr: sum(jobid_routine:peak_call_seconds:rate5m)
        eval_time: 10m
        exp_samples: [{value: 0.75}]
      - expr: sum(jobid_routine:peak_counted:ratio_rate5m)
        eval_time: 10m
        exp_samples: [{value: 0.75}]
      - expr: sum by (implementation) (jobid_implementation:peak_library_seconds:rate5m)
        eval_time: 10m
        exp_samples: [{labels: '{implementation="reference"}', value: 1.5}]
      - expr: sum by (jobid) (jobid:peak_library_share:ratio_rate5m)
        eval_time: 10m
        exp_samples: [{labels: '{jobid="7"}', value: 0.75}]
      - expr: sum(jobid:peak_flops:rate5m)
        eval_time: 10m
        exp_samples: [{value: 1024}]
      - expr: sum by (jobid) (jobid:peak_overhead:ratio_rate5m)
        eval_time: 10m
        exp_samples: [{labels: '{jobid="7"}', value: 0.0625}]
    alert_rule_test:
      - {alertname: PeakOverheadHigh, eval_time: 10m}
      - alertname: PeakOverheadHigh
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: warning, jobid: "7", user: ada}
            exp_annotations: {summary: "Profiling costs job 7 over 2% of its time; lower --overhead."}
      - alertname: PeakReferenceLibrary
        eval_time: 35m
        exp_alerts:
          - exp_labels: {severity: info, jobid: "7", user: ada}
            exp_annotations: {summary: "Job 7 of ada spends its time in the reference BLAS; suggest a tuned one."}

  - name: monitors that stop, beside one that does not and a target that is none
    interval: 1m
    input_series:
      - {series: 'up{job="peak", instance="a"}', values: 1x5 0x30}
      - {series: 'up{job="peak", instance="b"}', values: 1x35}
      - {series: 'up{job="other", instance="a"}', values: 0x35}
      - {series: 'peak_probes{job="peak", instance="a"}', values: 9x5 stale}
      - {series: 'peak_probes{job="peak", instance="b"}', values: 9x35}
      - {series: 'peak_monitor_update_time_seconds{instance="b"}', values: 0+60x35}
      - {series: 'peak_monitor_update_time_seconds{instance="c"}', values: 0+60x5 300x30}
      - {series: 'peak_monitor_interval_seconds{instance="b"}', values: 10x35}
      - {series: 'peak_monitor_interval_seconds{instance="c"}', values: 10x35}
    alert_rule_test:
      - {alertname: PeakMonitorDown, eval_time: 8m}
      - alertname: PeakMonitorDown
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: warning, job: peak, instance: a}
            exp_annotations: {summary: "The monitor on a does not answer; see its journal."}
      - {alertname: PeakMonitorStale, eval_time: 8m}
      - alertname: PeakMonitorStale
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: warning, instance: c}
            exp_annotations: {summary: "The metrics of c are out of date; see the monitor's journal."}

  - name: losses, overflow and a job directory that hangs
    interval: 1m
    input_series:
      - {series: 'peak_probes{instance="a"}', values: 9x60}
      - {series: 'peak_lost_events_total{instance="a"}', values: 0x10 5x50}
      - {series: 'peak_lost_processes_total{instance="a"}', values: 0x60}
      - {series: 'peak_lost_calls_total{instance="a", jobid="7"}', values: _x30 0x9 3x20}
      - {series: 'peak_lost_threads_total{instance="a", jobid="7"}', values: _x30 0x30}
      - {series: 'peak_call_seconds_total{instance="a", user="ada", routine="(overflow)"}', values: 0+1x60}
      - {series: 'peak_call_seconds_total{instance="a", user="bob", routine="dgemm_"}', values: 0+1x60}
      - {series: 'peak_monitor_write_errors_total{instance="a"}', values: 0x60}
      - {series: 'peak_monitor_unsaved_jobs{instance="a"}', values: 0x10 2x50}
    alert_rule_test:
      - {alertname: PeakLosingData, eval_time: 5m}
      - {alertname: PeakLosingData, eval_time: 35m}
      - alertname: PeakLosingData
        eval_time: 15m
        exp_alerts: &losing
          - exp_labels: {severity: warning, instance: a}
            exp_annotations: {summary: "A table or buffer on a was full; raise --table-size."}
      - {alertname: PeakLosingData, eval_time: 45m, exp_alerts: *losing}
      - alertname: PeakSeriesOverflow
        eval_time: 40m
        exp_alerts:
          - exp_labels: {severity: info, instance: a, user: ada}
            exp_annotations: {summary: "Work of ada on a is not told apart; raise --max-series."}
      - {alertname: PeakCannotSave, eval_time: 15m}
      - alertname: PeakCannotSave
        eval_time: 25m
        exp_alerts:
          - exp_labels: {severity: warning, instance: a}
            exp_annotations: {summary: "The monitor on a cannot write its files; check their file system."}
