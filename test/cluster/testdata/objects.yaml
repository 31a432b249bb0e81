apiVersion: telo.run/v1alpha1
kind: TeloApplication
metadata: { name: shared }
spec:
  filesFrom: [{ configMapRef: { name: greeter } }]
  env: [{ name: EDITION, value: "1" }]
  files:
    more.yaml: |
      kind: Kube.Object
      metadata: { name: made }
      object: { apiVersion: v1, kind: ConfigMap, metadata: { name: made } }
---
apiVersion: telo.run/v1alpha1
kind: TeloApplication
metadata: { name: dedicated }
spec:
  filesFrom: [{ configMapRef: { name: greeter } }]
  envFrom: [{ secretRef: { name: dedicated } }]
  files:
    more.yaml: |
      kind: Timer.Delay
      metadata: { name: spare }
  dedicated:
    replicas: 3
    resources: { requests: { cpu: 10m }, limits: { memory: 128Mi } }
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: { name: configmaps }
rules: [{ apiGroups: [""], resources: [configmaps], verbs: ["*"] }]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: { name: configmaps }
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: Role, name: configmaps }
subjects: [{ kind: ServiceAccount, name: default }]
