apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: telo-manager
spec:
  maxUnavailable: 1
  selector:
    matchLabels:
      app.kubernetes.io/name: telo-operator
