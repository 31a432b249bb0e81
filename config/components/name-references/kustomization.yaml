# Makes kustomize rewrite the names of ConfigMaps, Secrets, ServiceAccounts and other applications
# inside a TeloApplication, when a generator or a prefix changes them.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
configurations:
  - references.yaml
