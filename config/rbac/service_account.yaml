apiVersion: v1
kind: ServiceAccount
metadata:
  name: telo-manager
  namespace: telo-system
