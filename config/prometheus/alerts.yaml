apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: telo
spec:
  groups:
    - name: telo
      rules:
        - alert: TeloHasNoLeader
          expr: absent(leader_election_master_status{name="telo-manager"} == 1)
          for: 2m
          labels: { severity: warning }
          annotations:
            summary: No manager holds the lease. Runners serve, but nothing changes, and a shared runner's new pods stay empty.
        - alert: TeloApplicationStalled
          expr: max by (namespace, application) (telo_application_stalled) == 1
          for: 5m
          labels: { severity: warning }
          annotations:
            summary: "{{ $labels.application }} needs a fix: kubectl describe telo -n {{ $labels.namespace }} {{ $labels.application }}"
        - alert: TeloApplicationNotReady
          expr: |
            max by (namespace, application) (telo_application_ready + telo_application_stalled + telo_application_suspended) == 0
          for: 15m
          labels: { severity: warning }
          annotations:
            summary: "{{ $labels.namespace }}/{{ $labels.application }} has not been ready for 15 minutes."
        - alert: TeloApplicationUnhealthy
          expr: max by (namespace, application) (telo_application_unhealthy) == 1
          for: 5m
          labels: { severity: warning }
          annotations:
            summary: "{{ $labels.namespace }}/{{ $labels.application }} has stopped working as declared; see its Healthy condition."
        - alert: TeloInverseRefuses
          expr: max by (namespace, application) (telo_application_refusals) > 0
          for: 10m
          labels: { severity: warning }
          annotations:
            summary: "{{ $labels.namespace }}/{{ $labels.application }} cannot undo an effect; see its RecoveryFailed condition."
        - alert: TeloApplicationFailsRequests
          expr: |
            sum by (namespace, application) (rate(telo_application_requests_total{code="5xx"}[5m]))
              / sum by (namespace, application) (rate(telo_application_requests_total[5m])) > 0.05
          for: 10m
          labels: { severity: critical }
          annotations:
            summary: "{{ $labels.namespace }}/{{ $labels.application }} fails {{ $value | humanizePercentage }} of its requests."
        - alert: TeloApplicationIsSlow
          expr: |
            histogram_quantile(0.99, sum by (namespace, application, le) (rate(telo_application_request_duration_seconds_bucket[5m]))) > 1
          for: 15m
          labels: { severity: warning }
          annotations:
            summary: "One request in a hundred to {{ $labels.namespace }}/{{ $labels.application }} takes over a second."
        - alert: TeloQueueIsBehind
          expr: max by (namespace, application, resource) (telo_application_queue_oldest_pending_seconds) > 600
          for: 5m
          labels: { severity: warning }
          annotations:
            summary: "A message of {{ $labels.resource }} in {{ $labels.namespace }}/{{ $labels.application }} has been due for {{ $value | humanizeDuration }}."
        - alert: TeloQueueHasDeadMessages
          expr: max by (namespace, application, resource) (telo_application_queue_messages{state="dead"}) > 0
          for: 5m
          labels: { severity: warning }
          annotations:
            summary: "{{ $labels.resource }} in {{ $labels.namespace }}/{{ $labels.application }} has {{ $value }} dead messages, to requeue or cancel."
        - alert: TeloWorkflowIsBehind
          expr: max by (namespace, application, resource) (telo_application_workflow_oldest_pending_seconds) > 600
          for: 5m
          labels: { severity: warning }
          annotations:
            summary: "A run of {{ $labels.resource }} in {{ $labels.namespace }}/{{ $labels.application }} has been due for {{ $value | humanizeDuration }}."
        - alert: TeloWorkflowIsStuck
          expr: max by (namespace, application, resource) (telo_application_workflow_runs{state="stuck"}) > 0
          for: 5m
          labels: { severity: warning }
          annotations:
            summary: "{{ $labels.resource }} in {{ $labels.namespace }}/{{ $labels.application }} has {{ $value }} stuck runs; see its Healthy condition."
