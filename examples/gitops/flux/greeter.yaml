apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata:
  name: greeter
  namespace: flux-system
spec:
  dependsOn:
    - name: telo-operator
  sourceRef: { kind: GitRepository, name: flux-system }
  path: ./examples/gitops/apps/greeter
  targetNamespace: default
  interval: 10m
  prune: true
  wait: true
  # Longer than the application's own timeout, so that Flux reports its verdict.
  timeout: 6m
