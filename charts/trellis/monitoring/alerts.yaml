# The chart fills in $SCOPE, the labels of this release's series, and $MARGIN and $RUNBOOK.
# Gauges of the fleet are the same on every replica, so they take max. Whether the database and the
# garden answer is each replica's own experience, so those take min.
groups:
  - name: trellis
    rules:
      - alert: TrellisDown
        expr: max by (namespace, job) (up{$SCOPE}) == 0 or absent(up{$SCOPE})
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: No replica of the broker answers Prometheus.
          runbook_url: $RUNBOOK#trellisdown

      - alert: TrellisDatabaseDown
        expr: min by (namespace, job) (trellis_database_up{$SCOPE}) == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: The broker cannot reach its database, so it answers 503 and does no work.
          runbook_url: $RUNBOOK#trellisdatabasedown

      - alert: TrellisGardenUnreachable
        expr: min by (namespace, job) (trellis_garden_up{$SCOPE}) == 0
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: The broker cannot reach the garden, so operations wait and no kubeconfig is renewed.
          runbook_url: $RUNBOOK#trellisgardenunreachable

      - alert: TrellisQueueStalled
        expr: |
          max by (namespace, job) (trellis_queue_age_seconds{$SCOPE}) > 300
          unless max by (namespace, job) (trellis_paused{$SCOPE}) == 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: A runtime has waited {{ $value | humanizeDuration }} for a worker.
          runbook_url: $RUNBOOK#trellisqueuestalled

      # A series first appears at 1, which increase() does not see, so a new one counts whole. It is
      # new only if its replica was scraped before without it, or has just started: a gap in the
      # scrapes must not bring old failures back.
      - alert: TrellisOperationsFailing
        expr: |
          sum by (namespace, job, kind, cause) (
            (
              (trellis_operations_total{$SCOPE, result="failed"} unless trellis_operations_total{$SCOPE, result="failed"} offset 30m)
              and on (instance) (up{$SCOPE} offset 30m == 1 or time() - process_start_time_seconds{$SCOPE} < 1800)
            )
            or increase(trellis_operations_total{$SCOPE, result="failed"}[30m])
          ) > 0
        labels: {severity: warning}
        annotations:
          summary: Operations of kind {{ $labels.kind }} have failed in the last 30 minutes, with cause {{ $labels.cause }}.
          runbook_url: $RUNBOOK#trellisoperationsfailing

      - alert: TrellisStepsOwed
        expr: max by (namespace, job, step) (trellis_skipped_steps{$SCOPE}) > 0
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: Runtimes have been owed the step {{ $labels.step }} for an hour.
          runbook_url: $RUNBOOK#trellisstepsowed

      - alert: TrellisKubeconfigExpiring
        expr: max by (namespace, job) (trellis_kubeconfig_soonest_expiry_timestamp_seconds{$SCOPE}) - time() < $MARGIN
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: The kubeconfig in a runtime's Secret has not been renewed, and is about to expire or has.
          runbook_url: $RUNBOOK#trelliskubeconfigexpiring

      - alert: TrellisRequestsFailing
        expr: |
          sum by (namespace, job) (rate(trellis_requests_total{$SCOPE, api="osb", status=~"5.."}[10m]))
          / sum by (namespace, job) (rate(trellis_requests_total{$SCOPE, api="osb"}[10m])) > 0.05
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value | humanizePercentage }} of the platforms' requests get a 5xx."
          runbook_url: $RUNBOOK#trellisrequestsfailing

      - alert: TrellisPaused
        expr: max by (namespace, job) (trellis_paused{$SCOPE}) == 1
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: All work has been paused for an hour, the renewal of kubeconfigs included.
          runbook_url: $RUNBOOK#trellispaused

      - alert: TrellisPoolExhausted
        expr: max by (namespace, job, pool) (trellis_pool_available_accounts{$SCOPE}) == 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: The pool {{ $labels.pool }} has no account for a new tenant's cluster.
          runbook_url: $RUNBOOK#trellispoolexhausted

      - alert: TrellisWaitingForAccount
        expr: max by (namespace, job, pool) (trellis_pool_waiting_runtimes{$SCOPE}) > 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: Customers' provisionings wait for an account of the pool {{ $labels.pool }}.
          runbook_url: $RUNBOOK#trelliswaitingforaccount

      - alert: TrellisDeletionStopped
        expr: max by (namespace, job) (trellis_deletion_stopped{$SCOPE}) == 1
        labels: {severity: warning}
        annotations:
          summary: More trials were due for deletion within an hour than the limit allows, so none is deleted until an operator resumes it.
          runbook_url: $RUNBOOK#trellisdeletionstopped

      - alert: TrellisRolloutHalted
        expr: max by (namespace, job) (trellis_rollouts{$SCOPE, state="halted"}) > 0
        labels: {severity: warning}
        annotations:
          summary: A rollout has halted, because a canary has failed or more upgrades than its budget allows.
          runbook_url: $RUNBOOK#trellisrollouthalted
