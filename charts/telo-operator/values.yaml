image:
  repository: ghcr.io/telo-operator/telo-operator
  # The default is the chart's appVersion.
  tag: ""
  pullPolicy: IfNotPresent
imagePullSecrets: []
# The image of dedicated applications' pods. The default is the manager's own.
runtimeImage: ""

# One is the leader and runs every shared application; the others stand by.
replicas: 2

crd:
  install: true
  # Deleting the CRD deletes every application.
  keep: true

# A volume for the files of shared applications. It means one replica, and outlives the release.
state:
  enabled: false
  size: 10Gi
  storageClassName: ""
  existingClaim: ""

# These relax the confinement of shared applications, as the manager's flags of the same names do.
allowScripts: false
allowEgress: []
ignoreNetworkPolicies: false

extraArgs: []

# The memory request is also Go's soft limit.
resources:
  requests:
    cpu: 100m
    memory: 512Mi
  limits:
    memory: 1Gi

podAnnotations: {}
priorityClassName: ""
nodeSelector: {}
tolerations: []
affinity: {}
