apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - application.yaml
components:
  # In your repository, point this at a copy of that folder.
  - ../../../../config/components/name-references
configMapGenerator:
  - name: greeter-files
    files:
      - telo.yaml
    options:
      annotations:
        # Flux would take Telo's expressions for its own variables.
        kustomize.toolkit.fluxcd.io/substitute: disabled
  - name: greeter-env
    literals:
      - GREETING=Hello
