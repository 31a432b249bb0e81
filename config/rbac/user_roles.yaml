apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: telo-view
  labels:
    rbac.authorization.k8s.io/aggregate-to-view: "true"
    rbac.authorization.k8s.io/aggregate-to-edit: "true"
    rbac.authorization.k8s.io/aggregate-to-admin: "true"
rules:
  - apiGroups: [telo.run]
    resources: [teloapplications, teloapplications/status, teloapplications/scale, telorunners, telorunners/status, telorunners/scale]
    verbs: [get, list, watch]
---
# Status is left out: the manager trusts the ports that are recorded there.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: telo-edit
  labels:
    rbac.authorization.k8s.io/aggregate-to-edit: "true"
    rbac.authorization.k8s.io/aggregate-to-admin: "true"
rules:
  - apiGroups: [telo.run]
    resources: [teloapplications, teloapplications/scale, telorunners, telorunners/scale]
    verbs: [create, update, patch, delete, deletecollection]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: telo-metrics-reader
rules:
  - nonResourceURLs: [/metrics]
    verbs: [get]
