apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata:
  name: telo-operator
  namespace: flux-system
spec:
  sourceRef: { kind: GitRepository, name: flux-system }
  path: ./config/default
  interval: 1h
  prune: true
  wait: true
