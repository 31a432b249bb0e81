{{- if and .Values.state.enabled (not .Values.state.existingClaim) }}
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: telo-state
  namespace: {{ .Release.Namespace }}
  labels: {{- include "telo.labels" . | nindent 4 }}
  annotations:
    helm.sh/resource-policy: keep
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
spec:
  accessModes: [ReadWriteOnce]
  {{- with .Values.state.storageClassName }}
  storageClassName: {{ . }}
  {{- end }}
  resources:
    requests:
      storage: {{ .Values.state.size }}
{{- end }}
