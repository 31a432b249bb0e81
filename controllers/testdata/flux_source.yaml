# Stands for the definition of one of Flux's sources. Tests fill in the names, and write the status themselves.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: PLURAL.source.toolkit.fluxcd.io
spec:
  group: source.toolkit.fluxcd.io
  names: { kind: KIND, plural: PLURAL }
  scope: Namespaced
  versions:
    - name: v1
      served: true
      storage: true
      schema:
        openAPIV3Schema: { type: object, x-kubernetes-preserve-unknown-fields: true }
