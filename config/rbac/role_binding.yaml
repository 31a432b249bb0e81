apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: telo-manager
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: telo-manager
subjects:
  - kind: ServiceAccount
    name: telo-manager
    namespace: telo-system
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: telo-manager
  namespace: telo-system
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: telo-manager
subjects:
  - kind: ServiceAccount
    name: telo-manager
    namespace: telo-system
