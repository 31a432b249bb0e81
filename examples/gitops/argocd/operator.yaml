apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: telo-operator
  namespace: argocd
spec:
  project: default
  source:
    repoURL: https://git.example/platform.git
    path: config/default
  destination:
    server: https://kubernetes.default.svc
  syncPolicy:
    automated: { prune: true, selfHeal: true }
    syncOptions: [ServerSideApply=true]
