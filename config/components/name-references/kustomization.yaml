# Makes kustomize rewrite the names of ConfigMaps, Secrets, ServiceAccounts, runners and other
# applications inside a TeloApplication, and of a TeloRunner's claim, when a generator or a prefix
# changes them.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
configurations:
  - references.yaml
