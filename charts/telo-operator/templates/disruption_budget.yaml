apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: telo-manager
  namespace: {{ .Release.Namespace }}
  labels: {{- include "telo.labels" . | nindent 4 }}
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {{- include "telo.selector" . | nindent 6 }}
