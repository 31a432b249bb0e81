apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: greeter
  namespace: argocd
  # Deleting this then deletes the TeloApplication, which undoes its effects.
  finalizers: [resources-finalizer.argocd.argoproj.io]
spec:
  project: default
  source:
    repoURL: https://git.example/platform.git
    path: examples/gitops/apps/greeter
  destination:
    server: https://kubernetes.default.svc
    namespace: default
  syncPolicy:
    automated: { prune: true, selfHeal: true }
    # Server-side apply lifts the limit of 256 KiB on an object.
    syncOptions: [ServerSideApply=true, PruneLast=true]
    # The first sync may come before the CRD.
    retry: { limit: 5 }
