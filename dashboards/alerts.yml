# Severity `page` is worth waking someone: readers notice it. A `ticket` can wait for the morning.
groups:
  - name: bowerbird
    rules:
      - alert: NothingArrives
        # With every crawler down there is no series at all.
        expr: (sum(increase(crawler_writer_items_total[30m])) or vector(0)) == 0
        for: 10m
        labels: { severity: page }
        annotations:
          summary: No node has stored a post for 40 minutes.

      - alert: ApiDown
        expr: max(up{job="bowerbird", role="api"}) == 0
        for: 2m
        labels: { severity: page }
        annotations:
          summary: No node that serves the feed is up.

      - alert: ApiFailing
        expr: |
          sum(rate(http_request_duration_seconds_count{job="bowerbird", route!~"/healthz|/readyz|/metrics", status=~"5.."}[5m]))
            / sum(rate(http_request_duration_seconds_count{job="bowerbird", route!~"/healthz|/readyz|/metrics"}[5m]))
            > 0.05
        for: 10m
        labels: { severity: page }
        annotations:
          summary: "{{ $value | humanizePercentage }} of requests fail. Are the database and S3 up?"

      - alert: ApiSlow
        expr: |
          histogram_quantile(0.99, sum by (le, route) (
            rate(http_request_duration_seconds_bucket{job="bowerbird", route!~"/healthz|/readyz|/metrics"}[5m])
          )) > 1
        for: 15m
        labels: { severity: ticket }
        annotations:
          summary: One request in a hundred to {{ $labels.route }} takes over a second.

      - alert: SourceFailing
        # Errors as well as silence, since a source may be crawled only once a day. A former owner keeps its series.
        expr: |
          sum by (source) (increase(crawler_source_errors_total{stage="page"}[2h])) > 0
            and time() - max by (source) (crawler_source_last_success_timestamp_seconds) > 2 * 3600
            and max by (source) (crawler_source_owned) == 1
        for: 15m
        labels: { severity: ticket }
        annotations:
          summary: The rounds of {{ $labels.source }} keep failing. /sources says why.

      - alert: SourcesUnclaimed
        expr: max(crawler_sources_unclaimed) > 0
        for: 15m
        labels: { severity: ticket }
        annotations:
          summary: No node has the room or the secrets for {{ $value }} of the sources.

      - alert: JobFailing
        expr: |
          sum by (name) (increase(job_runs_total{result="failed"}[15m])) > 0
            unless sum by (name) (increase(job_runs_total{result="ok"}[15m])) > 0
        for: 15m
        labels: { severity: ticket }
        annotations:
          summary: The background job {{ $labels.name }} keeps failing. /jobs says why.

      - alert: DeliveryStopped
        expr: max by (delivery) (delivery_stopped) == 1
        for: 1m
        labels: { severity: ticket }
        annotations:
          summary: The delivery {{ $labels.delivery }} has stopped. /deliveries says why.

      - alert: DeliveryFailing
        expr: max by (delivery) (delivery_failures_in_a_row) > 0
        for: 30m
        labels: { severity: ticket }
        annotations:
          summary: The delivery {{ $labels.delivery }} keeps failing. /deliveries says why.

      - alert: NodeDown
        expr: up{job="bowerbird"} == 0
        for: 10m
        labels: { severity: ticket }
        annotations:
          summary: "{{ $labels.instance }} is down."
