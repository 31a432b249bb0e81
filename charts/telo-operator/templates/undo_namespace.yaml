{{- /* It stays when the release goes, as the ledgers do: an `undo` may be running there. */}}
apiVersion: v1
kind: Namespace
metadata:
  name: {{ include "telo.undoNamespace" . }}
  labels:
    {{- include "telo.labels" . | nindent 4 }}
    pod-security.kubernetes.io/enforce: restricted
    pod-security.kubernetes.io/warn: restricted
  annotations:
    helm.sh/resource-policy: keep
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
