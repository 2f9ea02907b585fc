# Recording and alerting rules for peak-bpf monitor. Test them with: promtool test rules rules_test.yml
groups:
  - name: peak-bpf-records
    rules:
      - record: jobid_routine:peak_calls:rate5m
        expr: sum by (jobid, user, group, routine) (rate(peak_calls_total[5m]))

      - record: jobid_routine:peak_call_seconds:rate5m
        expr: sum by (jobid, user, group, routine) (rate(peak_call_seconds_total[5m]))

      # The share of time in which the routine's calls were counted. Below 1, counts are lower bounds.
      - record: jobid_routine:peak_counted:ratio_rate5m
        expr: |
          1 - sum by (jobid, user, group, routine) (rate(peak_call_uncounted_seconds_total[5m]))
            / (sum by (jobid, user, group, routine) (rate(peak_call_observed_seconds_total[5m])) > 0)

      - record: jobid_implementation:peak_library_seconds:rate5m
        expr: sum by (jobid, user, implementation) (rate(peak_library_seconds_total[5m]))

      - record: jobid:peak_library_share:ratio_rate5m
        expr: |
          sum by (jobid, user) (rate(peak_library_seconds_total[5m]))
            / (sum by (jobid, user) (rate(peak_run_seconds_total[5m])) > 0)

      - record: jobid:peak_flops:rate5m
        expr: sum by (jobid, user) (rate(peak_program_flops_total[5m]))

      - record: jobid:peak_overhead:ratio_rate5m
        expr: |
          sum by (jobid, user) (rate(peak_overhead_seconds_total[5m]))
            / (sum by (jobid, user) (rate(peak_run_seconds_total[5m])) > 0)

  - name: peak-bpf-alerts
    rules:
      # A monitor that serves over HTTP and has stopped, or whose capture has stalled.
      - alert: PeakMonitorDown
        expr: up and on (job, instance) last_over_time(peak_probes[1d]) unless up == 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "The monitor on {{ $labels.instance }} does not answer; see its journal."

      # The same for a textfile, which node_exporter goes on serving.
      - alert: PeakMonitorStale
        expr: time() - peak_monitor_update_time_seconds - 3 * peak_monitor_interval_seconds > 120
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "The metrics of {{ $labels.instance }} are out of date; see the monitor's journal."

      - alert: PeakOverheadHigh
        expr: jobid:peak_overhead:ratio_rate5m > 0.02
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "Profiling costs job {{ $labels.jobid }} over 2% of its time; lower --overhead."

      - alert: PeakLosingData
        expr: |
          sum by (instance) (increase(peak_lost_events_total[10m]) + increase(peak_lost_processes_total[10m]))
            + (sum by (instance) (increase(peak_lost_calls_total[10m]) + increase(peak_lost_threads_total[10m]))
               or 0 * sum by (instance) (peak_probes)) > 0
        labels: {severity: warning}
        annotations:
          summary: "A table or buffer on {{ $labels.instance }} was full; raise --table-size."

      - alert: PeakSeriesOverflow
        expr: sum by (instance, user) (rate(peak_call_seconds_total{routine="(overflow)"}[10m])) > 0
        for: 30m
        labels: {severity: info}
        annotations:
          summary: "Work of {{ $labels.user }} on {{ $labels.instance }} is not told apart; raise --max-series."

      - alert: PeakCannotSave
        expr: increase(peak_monitor_write_errors_total[5m]) + peak_monitor_unsaved_jobs > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "The monitor on {{ $labels.instance }} cannot write its files; check their file system."

      - alert: PeakReferenceLibrary
        expr: |
          sum by (jobid, user) (rate(peak_library_seconds_total{implementation="reference", library=~".*blas[^/]*"}[5m])) > 0.5
        for: 30m
        labels: {severity: info}
        annotations:
          summary: "Job {{ $labels.jobid }} of {{ $labels.user }} spends its time in the reference BLAS; suggest a tuned one."
