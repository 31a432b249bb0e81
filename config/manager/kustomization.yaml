# All but the CRDs and the namespaces, so that `kubectl delete -k` of this folder loses nothing.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: telo-system
labels:
  - pairs:
      app.kubernetes.io/name: telo-operator
resources:
  - ../rbac
  - deployment.yaml
  - disruption_budget.yaml
  - metrics_service.yaml
