# Every API replica reports the same figures from the database, hence `max`.
groups:
  - name: voltrail
    rules:
      - alert: VoltrailAnomaly
        expr: max by (cluster, namespace, rule, severity) (voltrail_anomalies_open{severity=~"critical|warning"}) > 0
        annotations:
          summary: '{{ $value }} open {{ $labels.rule }} in {{ $labels.cluster }}'
          description: 'Run "voltrail explain {{ $labels.rule }}" for the runbook.'

      - alert: VoltrailNotRecording
        expr: max by (cluster) (voltrail_cluster_lag_seconds) > 300
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: '{{ $labels.cluster }} is not being recorded'
          description: Nothing is declared stuck meanwhile. /v1/clusters names the cause.

      - alert: VoltrailFoldBehind
        expr: max by (cluster) (voltrail_fold_lag_seconds) > 120
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: 'Timelines and anomalies of {{ $labels.cluster }} are late'
          description: Check that a worker is running, and its /readyz.

      - alert: VoltrailHistoryLost
        expr: max by (cluster) (increase(voltrail_interruptions_total{mode="lossy"}[1h])) > 0
        labels: { severity: warning }
        annotations:
          summary: 'Versions may be missing from the history of {{ $labels.cluster }}'
          description: /v1/clusters lists the interruption and its reason.

      - alert: VoltrailDeliveriesStuck
        expr: max by (webhook) (voltrail_delivery_oldest_pending_seconds) > 900
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: 'Alerts are not reaching the webhook {{ $labels.webhook }}'
          description: The worker's log names the cause.

      - alert: VoltrailAbsent
        expr: absent(voltrail_cluster_lag_seconds)
        for: 15m
        labels: { severity: critical }
        annotations:
          summary: voltrail reports no cluster
          description: The API is down, has no database or is not scraped, or no cluster is watched.
