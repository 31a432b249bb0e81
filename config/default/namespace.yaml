apiVersion: v1
kind: Namespace
metadata:
  name: telo-system
  labels:
    pod-security.kubernetes.io/enforce: restricted
    pod-security.kubernetes.io/warn: restricted
---
# A namespace that is being deleted can have no pods, so its actions are undone here. Tenants' code
# runs in it: put nothing else there.
apiVersion: v1
kind: Namespace
metadata:
  name: telo-undo
  labels:
    pod-security.kubernetes.io/enforce: restricted
    pod-security.kubernetes.io/warn: restricted
