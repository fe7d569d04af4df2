# Alert rules for Prometheus. They expect the scrape job to be named "millrace".
groups:
  - name: millrace
    rules:
      - alert: MillraceDown
        expr: up{job="millrace"} == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} does not answer, or refuses the token."
      - alert: MillraceQueryErrored
        expr: millrace_query_state{state="ERRORED"} == 1
        labels: {severity: critical}
        annotations:
          summary: "Query {{ $labels.query }} has halted. DESCRIBE QUERY gives the cause."
      - alert: MillraceQueryRestarting
        expr: millrace_query_state{state="RESTARTING"} == 1
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "Query {{ $labels.query }} cannot get past a fault. DESCRIBE QUERY gives the cause."
      - alert: MillraceQueryFlapping
        expr: increase(millrace_query_restarts_total[30m]) > 5
        labels: {severity: warning}
        annotations:
          summary: "Query {{ $labels.query }} keeps restarting. DESCRIBE QUERY EVENTS says why."
      - alert: MillraceQueryFallingBehind
        expr: >-
          millrace_query_lag > 10000 and deriv(millrace_query_lag[10m]) > 0
          and ignoring (state) millrace_query_state{state="RUNNING"} == 1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "Query {{ $labels.query }} does not keep up. sys.query_nodes shows the bottleneck."
      - alert: MillraceBadRecords
        expr: increase(millrace_query_bad_records_total[10m]) > 0
        labels: {severity: warning}
        annotations:
          summary: "Query {{ $labels.query }} passes over bad records. See sys.dead_letters."
      - alert: MillraceLateRecords
        expr: >-
          rate(millrace_query_late_records_total[10m])
          > 0.01 * rate(millrace_query_records_in_total[10m])
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "Over 1% of the rows of {{ $labels.query }} are late. Raise source.allow.latency.millis."
      - alert: MillraceSlowCheckpoints
        expr: millrace_query_checkpoint_duration_seconds > 10
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "Checkpoints of query {{ $labels.query }} take over 10 s. Check the disk."
      - alert: MillraceStateNearLimit
        expr: sum without (query, version) (millrace_query_state_bytes) > 0.85 * millrace_state_limit_bytes
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "Query state on {{ $labels.instance }} is above 85% of --memory-limit."
      - alert: MillraceConnectionsNearLimit
        expr: millrace_connections > 0.9 * millrace_max_connections
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} uses over 90% of --max-connections."
