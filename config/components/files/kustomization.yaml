# Lets applications write files: each shared runner gets a claim in its own namespace.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
patches:
  - target:
      kind: Deployment
      name: telo-manager
    patch: |
      - { op: add, path: /spec/template/spec/containers/0/args/-, value: --runner-claim-size=10Gi }
