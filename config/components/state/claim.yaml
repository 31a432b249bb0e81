apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: telo-state
  namespace: telo-system
  annotations:
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
    kustomize.toolkit.fluxcd.io/prune: disabled
spec:
  accessModes: [ReadWriteOnce]
  resources:
    requests:
      storage: 10Gi
