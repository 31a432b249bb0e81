# Prometheus' ServiceAccount must be bound to the ClusterRole telo-metrics-reader.
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: telo-manager
spec:
  selector:
    matchLabels:
      app.kubernetes.io/name: telo-operator
  endpoints:
    - port: metrics
      scheme: https
      # `namespace` is the application's, and not the manager's.
      honorLabels: true
      bearerTokenFile: /var/run/secrets/kubernetes.io/serviceaccount/token
      tlsConfig:
        # The manager signs its own certificate at each start.
        insecureSkipVerify: true
---
# A series keeps its `application`. Its `namespace` is the pod's, so that no pod can speak for another.
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  name: telo-runners
spec:
  namespaceSelector:
    any: true
  selector:
    matchLabels:
      telo.run/component: runner
  podMetricsEndpoints:
    - port: telo-probes
      metricRelabelings:
        - { action: labeldrop, regex: exported_namespace }
