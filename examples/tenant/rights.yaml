# The identity that the application's objects are applied and deleted as. It has a file of its own,
# because it must outlast the application: apply it first, and delete it last.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: tenant-manager
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: tenant-manager
rules:
  - apiGroups: [""]
    resources: [resourcequotas, configmaps, services]
    verbs: [get, watch, create, patch, delete]
  - apiGroups: [apps]
    resources: [deployments]
    verbs: [get, watch, create, patch, delete]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: tenant-manager
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: Role, name: tenant-manager }
subjects:
  - { kind: ServiceAccount, name: tenant-manager }
