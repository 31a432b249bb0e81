apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - bases/telo.run_teloapplications.yaml
  - bases/telo.run_telorunners.yaml
