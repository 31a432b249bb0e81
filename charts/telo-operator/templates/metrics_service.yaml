apiVersion: v1
kind: Service
metadata:
  name: telo-manager-metrics
  namespace: {{ .Release.Namespace }}
  labels: {{- include "telo.labels" . | nindent 4 }}
spec:
  selector: {{- include "telo.selector" . | nindent 4 }}
  ports:
    - name: metrics
      port: 8443
      targetPort: metrics
