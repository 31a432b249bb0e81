apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - namespace.yaml
  - ../crd
  - ../manager
patches:
  # Removing a CRD would delete every application, and removing the manager's namespace every ledger.
  - target:
      kind: CustomResourceDefinition|Namespace
    patch: |
      apiVersion: any
      kind: any
      metadata:
        name: any
        annotations:
          argocd.argoproj.io/sync-options: Prune=false,Delete=false
          kustomize.toolkit.fluxcd.io/prune: disabled
