# Alert rules for Prometheus. List this file under `rule_files`, and name the scrape job "sluice".
groups:
  - name: sluice
    rules:
      - alert: SluiceDown
        expr: up{job="sluice"} == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: Prometheus cannot scrape {{ $labels.instance }}.
          description: Check that Sluice runs, and that the scrape's key has the scope admin.

      - alert: SluiceRequestsFailing
        expr: >
          sum by (instance) (rate(sluice_requests_total{outcome=~"upstream_(failed|timeout|circuit_open)|overloaded|truncated"}[10m]))
          / sum by (instance) (rate(sluice_requests_total[10m])) > 0.05
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: "{{ $value | humanizePercentage }} of requests fail, even with fallback."
          description: The log line of each request lists its attempts and their causes.

      - alert: SluiceLedgerFailing
        expr: sluice_ledger_failing == 1
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: Sluice cannot store what requests cost.
          description: GET /readyz says why. Most often the disk is full.

      - alert: SluiceRedisAway
        expr: sluice_cluster_degraded == 1
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} cannot share its limits through Redis."
          description: It serves on its share of each limit, or refuses. Its log gives the cause.

      - alert: SluiceModelDown
        expr: sluice_breaker_open == 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.model }} at {{ $labels.provider }} has not answered since its breaker opened."

      - alert: SluiceModelRefused
        expr: sluice_model_demoted == 1
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.provider }} refuses the key or the name for {{ $labels.model }}, or has no credit."
          description: The log names the setting to fix.

      - alert: SluiceMcpServerFailing
        expr: sluice_mcp_servers_failing > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: An MCP server does not start, or cannot be reached.
          description: The log says which and why, under "MCP server did not start".

      - alert: SluiceBudgetNearlySpent
        expr: >
          sluice_budget_spent_usd{scope!="other"} / sluice_budget_limit_usd > 0.8
          or sluice_budget_spent_tokens{scope!="other"} / sluice_budget_limit_tokens > 0.8
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.scope }} has used {{ $value | humanizePercentage }} of its {{ $labels.budget }}."
          description: "`sluice budget list` shows what is left."

      - alert: SluiceRequestsWaiting
        expr: histogram_quantile(0.9, sum by (instance, route, le) (rate(sluice_queue_wait_seconds_bucket[10m]))) > 10
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: One request in ten on the route {{ $labels.route }} waits more than 10 seconds.
          description: Raise a limit, or add a model to the chain.

      - alert: SluiceReloadRefused
        expr: sluice_last_reload_failed == 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: Sluice runs on an older config than its file.
          description: "`sluice check` says what is wrong. A restart would fail too."
