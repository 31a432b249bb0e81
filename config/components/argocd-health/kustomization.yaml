# For the kustomization that installs Argo CD: adds the health script to argocd-cm. If that
# ConfigMap already has a namespace in the base, give the generator the same one.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
configMapGenerator:
  - name: argocd-cm
    behavior: merge
    options:
      disableNameSuffixHash: true
    files:
      - resource.customizations.health.telo.run_TeloApplication=health.lua
