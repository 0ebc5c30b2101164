# promtool test rules dashboards/alerts.test.yml
rule_files: [alerts.yml]

tests:
  - name: a failing source and a dead node wake nobody while posts arrive
    interval: 1m
    input_series:
      - { series: 'crawler_writer_items_total{instance="a"}', values: 0+1x200 }
      - { series: 'crawler_writer_items_total{instance="b"}', values: 7x200 }
      - { series: 'up{job="bowerbird", role="api", instance="a"}', values: 1x200 }
      - { series: 'up{job="bowerbird", role="api", instance="c"}', values: 0x200 }
      - { series: 'crawler_source_errors_total{source="cats", stage="page", instance="b"}', values: 0+1x200 }
      - { series: 'crawler_source_last_success_timestamp_seconds{source="cats", instance="b"}', values: 60x200 }
      - { series: 'crawler_source_owned{source="cats", instance="b"}', values: 1x200 }
    promql_expr_test:
      - { expr: 'ALERTS{severity="page"}', eval_time: 3h, exp_samples: [] }
    alert_rule_test:
      - { alertname: SourceFailing, eval_time: 2h }
      - alertname: SourceFailing
        eval_time: 3h
        exp_alerts:
          - exp_labels: { severity: ticket, source: cats }
            exp_annotations: { summary: The rounds of cats keep failing. /sources says why. }
      - alertname: NodeDown
        eval_time: 11m
        exp_alerts:
          - exp_labels: { severity: ticket, job: bowerbird, role: api, instance: c }
            exp_annotations: { summary: c is down. }

  - name: a source that moved, was retired, is rarely crawled or only misses files is not failing
    interval: 1m
    input_series:
      - { series: 'crawler_source_errors_total{source="moved", stage="page", instance="a"}', values: 0+1x100 100x100 }
      - { series: 'crawler_source_last_success_timestamp_seconds{source="moved", instance="a"}', values: 0x200 }
      - { series: 'crawler_source_last_success_timestamp_seconds{source="moved", instance="b"}', values: _x100 6000+60x100 }
      - { series: 'crawler_source_owned{source="moved", instance="a"}', values: 1x100 0x100 }
      - { series: 'crawler_source_owned{source="moved", instance="b"}', values: _x100 1x100 }
      - { series: 'crawler_source_errors_total{source="retired", stage="page"}', values: 0+1x100 100x100 }
      - { series: 'crawler_source_last_success_timestamp_seconds{source="retired"}', values: 0x200 }
      - { series: 'crawler_source_owned{source="retired"}', values: 1x100 0x100 }
      - { series: 'crawler_source_errors_total{source="daily", stage="media"}', values: 0+1x200 }
      - { series: 'crawler_source_last_success_timestamp_seconds{source="daily"}', values: 60x200 }
      - { series: 'crawler_source_owned{source="daily"}', values: 1x200 }
    alert_rule_test:
      - { alertname: SourceFailing, eval_time: 3h }

  - name: posts stop arriving
    interval: 1m
    input_series:
      - { series: crawler_writer_items_total, values: 0+5x20 100x60 }
    alert_rule_test:
      - { alertname: NothingArrives, eval_time: 55m }
      - alertname: NothingArrives
        eval_time: 62m
        exp_alerts: &nothing-arrives
          - exp_labels: { severity: page }
            exp_annotations: { summary: No node has stored a post for 40 minutes. }

  - name: every node vanishes
    interval: 1m
    input_series:
      - { series: crawler_writer_items_total, values: 0+5x20 stale }
      - { series: 'up{job="bowerbird", role="api", instance="a"}', values: 1x20 0x60 }
    alert_rule_test:
      - { alertname: NothingArrives, eval_time: 62m, exp_alerts: *nothing-arrives }
      - { alertname: ApiDown, eval_time: 22m }
      - alertname: ApiDown
        eval_time: 24m
        exp_alerts:
          - exp_labels: { severity: page }
            exp_annotations: { summary: No node that serves the feed is up. }

  - name: failed requests count, and failed probes do not
    interval: 1m
    input_series:
      - { series: 'http_request_duration_seconds_count{job="bowerbird", route="/readyz", status="503"}', values: 0+100x60 }
      - { series: 'http_request_duration_seconds_count{job="bowerbird", route="/feed", status="200"}', values: 0+75x60 }
      - { series: 'http_request_duration_seconds_count{job="bowerbird", route="/feed", status="503"}', values: 0x30 25+25x30 }
    alert_rule_test:
      - { alertname: ApiFailing, eval_time: 30m }
      - alertname: ApiFailing
        eval_time: 50m
        exp_alerts:
          - exp_labels: { severity: page }
            exp_annotations: { summary: "25% of requests fail. Are the database and S3 up?" }

  - name: only the slow route is named
    interval: 1m
    input_series:
      - { series: 'http_request_duration_seconds_bucket{job="bowerbird", route="/feed", le="1"}', values: 0+90x30 }
      - { series: 'http_request_duration_seconds_bucket{job="bowerbird", route="/feed", le="5"}', values: 0+100x30 }
      - { series: 'http_request_duration_seconds_bucket{job="bowerbird", route="/feed", le="+Inf"}', values: 0+100x30 }
      - { series: 'http_request_duration_seconds_bucket{job="bowerbird", route="/sources", le="1"}', values: 0+100x30 }
      - { series: 'http_request_duration_seconds_bucket{job="bowerbird", route="/sources", le="+Inf"}', values: 0+100x30 }
    alert_rule_test:
      - alertname: ApiSlow
        eval_time: 20m
        exp_alerts:
          - exp_labels: { severity: ticket, route: /feed }
            exp_annotations: { summary: One request in a hundred to /feed takes over a second. }

  - name: a handover is no news, and a lasting lack of room is
    interval: 1m
    input_series:
      - { series: 'crawler_sources_unclaimed{instance="a"}', values: 2 2 0x18 2x30 }
      - { series: 'crawler_sources_unclaimed{instance="b"}', values: 2 2 0x18 2x30 }
    alert_rule_test:
      - { alertname: SourcesUnclaimed, eval_time: 16m }
      - alertname: SourcesUnclaimed
        eval_time: 40m
        exp_alerts:
          - exp_labels: { severity: ticket }
            exp_annotations: { summary: No node has the room or the secrets for 2 of the sources. }

  - name: a job that also succeeds is no news
    interval: 1m
    input_series:
      - { series: 'job_runs_total{name="retention", result="failed"}', values: 0+1x40 }
      - { series: 'job_runs_total{name="retention", result="ok"}', values: 5x40 }
      - { series: 'job_runs_total{name="recount", result="failed"}', values: 0+1x40 }
      - { series: 'job_runs_total{name="recount", result="ok"}', values: 0+1x40 }
    alert_rule_test:
      - alertname: JobFailing
        eval_time: 30m
        exp_alerts:
          - exp_labels: { severity: ticket, name: retention }
            exp_annotations: { summary: The background job retention keeps failing. /jobs says why. }

  - name: a delivery that stops is news at once, and one that fails after a while
    interval: 1m
    input_series:
      - { series: 'delivery_stopped{delivery="club", instance="a"}', values: 0 1x40 }
      - { series: 'delivery_stopped{delivery="club", instance="b"}', values: 0 1x40 }
      - { series: 'delivery_failures_in_a_row{delivery="hook"}', values: 1+1x40 }
      - { series: 'delivery_failures_in_a_row{delivery="blip"}', values: 1x10 0x10 1x20 }
    alert_rule_test:
      - alertname: DeliveryStopped
        eval_time: 3m
        exp_alerts:
          - exp_labels: { severity: ticket, delivery: club }
            exp_annotations: { summary: The delivery club has stopped. /deliveries says why. }
      - alertname: DeliveryFailing
        eval_time: 35m
        exp_alerts:
          - exp_labels: { severity: ticket, delivery: hook }
            exp_annotations: { summary: The delivery hook keeps failing. /deliveries says why. }
