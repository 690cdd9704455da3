# promtool test rules rules.test.yml
rule_files: [rules.yml]
tests:
  - name: all is well for ten minutes, and then nothing is
    interval: 1m
    input_series:
      - { series: fencewalk_audits_recorded_total, values: 0+5x20 }
      - { series: 'fencewalk_processes{role="scheduler"}', values: 1x9 0x10 }
      - { series: 'fencewalk_processes{role="api"}', values: 1x20 }
      - { series: 'fencewalk_pool_workers{pool="default"}', values: 1x20 }
      - { series: 'fencewalk_pool_workers{pool="far"}', values: 1x9 0x10 }
      - {
          series: 'fencewalk_findings_open{severity="high",family="host",instance="a"}',
          values: 0x9 2x10,
        }
      - {
          series: 'fencewalk_findings_open{severity="high",family="host",instance="b"}',
          values: 0x9 2x10,
        }
      - {
          series: 'fencewalk_findings_open{severity="high",family="cache",instance="b"}',
          values: 0x9 1x10,
        }
      - { series: 'fencewalk_instances_last_day{status="contained"}', values: 90x20 }
      - { series: 'fencewalk_instances_last_day{status="unmeasured"}', values: 9x9 11x10 }
      - { series: fencewalk_sandboxes_blind, values: 0x9 1x10 }
      - { series: fencewalk_sandboxes_overdue, values: 0x9 1x10 }
      - { series: 'fencewalk_queue_lag_seconds{pool="far"}', values: 2x9 90x10 }
      - { series: 'fencewalk_witness_up{witness="host"}', values: 1x9 0x10 }
      - {
          series: 'fencewalk_oldest_pending_delivery_timestamp_seconds{destination="ops"}',
          values: 0x20,
        }
      - { series: 'fencewalk_destination_up{destination="ops"}', values: 1x9 0x10 }
      - { series: 'fencewalk_deliveries_parked{destination="ops"}', values: 0x9 1x10 }
    promql_expr_test:
      - { eval_time: 9m, expr: ALERTS, exp_samples: [] }
      - eval_time: 20m
        expr: count by (alertname) (ALERTS{alertstate="firing"})
        exp_samples:
          - { labels: '{alertname="FencewalkNoScheduler"}', value: 1 }
          - { labels: '{alertname="FencewalkPoolUnserved"}', value: 1 }
          - { labels: '{alertname="FencewalkEscape"}', value: 1 }
          - { labels: '{alertname="FencewalkSandboxesBlind"}', value: 1 }
          - { labels: '{alertname="FencewalkAuditsOverdue"}', value: 1 }
          - { labels: '{alertname="FencewalkInstancesMissed"}', value: 1 }
          - { labels: '{alertname="FencewalkQueueBehind"}', value: 1 }
          - { labels: '{alertname="FencewalkWitnessDown"}', value: 1 }
          - { labels: '{alertname="FencewalkDestinationFailing"}', value: 1 }
          - { labels: '{alertname="FencewalkAlertsLate"}', value: 1 }
          - { labels: '{alertname="FencewalkAlertsParked"}', value: 1 }
    alert_rule_test:
      - eval_time: 10m
        alertname: FencewalkEscape
        exp_alerts:
          - exp_labels: { severity: high }
            exp_annotations: { summary: "Open findings of high severity: 3." }

  - name: the scrapes stop
    interval: 1m
    input_series:
      - { series: fencewalk_audits_recorded_total, values: 0+5x4 stale }
    alert_rule_test:
      - { eval_time: 6m, alertname: FencewalkSilent, exp_alerts: [] }
      - eval_time: 7m
        alertname: FencewalkSilent
        exp_alerts:
          - exp_labels: { severity: critical }
            exp_annotations:
              { summary: "Fencewalk gives no metrics, so nothing is known of the sandboxes." }
