# The platform team's settings, which every ServiceAccount may read.
apiVersion: v1
kind: Namespace
metadata:
  name: platform
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: web-defaults
  namespace: platform
data:
  domain: apps.example.com
  memory: 128Mi
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: read-web-defaults
  namespace: platform
rules:
  - apiGroups: [""]
    resources: [configmaps]
    resourceNames: [web-defaults]
    verbs: [get, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: read-web-defaults
  namespace: platform
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: Role, name: read-web-defaults }
subjects:
  - { apiGroup: rbac.authorization.k8s.io, kind: Group, name: "system:serviceaccounts" }
