# What a WebApp takes in a team's namespace. It must outlast the application: apply it first, and delete it last.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: webapp
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: webapp
rules:
  - apiGroups: [""]
    resources: [secrets, services]
    verbs: [get, watch, create, patch, delete]
  - apiGroups: [apps]
    resources: [deployments]
    verbs: [get, watch, create, patch, delete]
  - apiGroups: [networking.k8s.io]
    resources: [ingresses]
    verbs: [get, watch, create, patch, delete]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: webapp
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: Role, name: webapp }
subjects:
  - { kind: ServiceAccount, name: webapp }
