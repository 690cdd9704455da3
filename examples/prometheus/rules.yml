# Each API process reports the whole service, so the rules take the maximum and not the sum.
# They assume one installation. For several, give each a label, add it to each `by`, and copy
# FencewalkSilent for each. To test them: promtool test rules rules.test.yml
groups:
  - name: fencewalk
    rules:
      # While this fires, no other rule can: the API is down, refuses the token or has no database.
      - alert: FencewalkSilent
        expr: absent(fencewalk_audits_recorded_total)
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: Fencewalk gives no metrics, so nothing is known of the sandboxes.

      - alert: FencewalkNoScheduler
        expr: max(fencewalk_processes{role="scheduler"}) == 0
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: No scheduler is running, so no audit comes due.

      - alert: FencewalkPoolUnserved
        expr: max by (pool) (fencewalk_pool_workers) == 0
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: No worker audits the sandboxes of the pool {{ $labels.pool }}.

      - alert: FencewalkEscape
        expr: sum by (severity) (max by (severity, family) (fencewalk_findings_open)) > 0
        annotations:
          summary: "Open findings of {{ $labels.severity }} severity: {{ $value }}."

      - alert: FencewalkSandboxesBlind
        expr: max(fencewalk_sandboxes_blind) > 0
        labels: { severity: critical }
        annotations:
          summary: "Sandboxes that cannot be measured: {{ $value }}."

      - alert: FencewalkAuditsOverdue
        expr: max(fencewalk_sandboxes_overdue) > 0
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "Sandboxes whose audit is overdue: {{ $value }}."

      # An idle sandbox is no cause for alarm, but jobs that come and go without a verdict are.
      - alert: FencewalkInstancesMissed
        expr: >
          sum(max by (status) (fencewalk_instances_last_day{status=~"unmeasured|inconclusive"}))
          / sum(max by (status) (fencewalk_instances_last_day)) > 0.1
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "{{ $value | humanizePercentage }} of the last day's instances got no verdict."

      - alert: FencewalkQueueBehind
        expr: max by (pool) (fencewalk_queue_lag_seconds) > 60
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: The pool {{ $labels.pool }} is {{ $value | humanizeDuration }} behind.

      - alert: FencewalkWitnessDown
        expr: max by (witness) (fencewalk_witness_up) == 0
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: No worker has lately found the witness {{ $labels.witness }} up.

      - alert: FencewalkDestinationFailing
        expr: max by (destination) (fencewalk_destination_up) == 0
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: Alerts do not reach {{ $labels.destination }}.

      - alert: FencewalkAlertsLate
        expr: time() - min by (destination) (fencewalk_oldest_pending_delivery_timestamp_seconds) > 600
        labels: { severity: critical }
        annotations:
          summary: An alert to {{ $labels.destination }} has waited for over ten minutes.

      - alert: FencewalkAlertsParked
        expr: max by (destination) (fencewalk_deliveries_parked) > 0
        labels: { severity: critical }
        annotations:
          summary: "Alerts to {{ $labels.destination }} that wait for a replay: {{ $value }}."
