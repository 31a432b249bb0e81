apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [objects.yaml]
generatorOptions: { disableNameSuffixHash: true }
secretGenerator:
  - { name: dedicated, literals: [EDITION=1] }
configMapGenerator:
  - { name: greeter, files: [telo.yaml] }
