# For a cluster with the Prometheus Operator. Add the labels that your Prometheus selects by.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: telo-system
resources:
  - monitors.yaml
  - alerts.yaml
