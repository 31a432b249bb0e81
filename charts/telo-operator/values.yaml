image:
  repository: ghcr.io/telo-operator/telo-operator
  # The default is the chart's appVersion.
  tag: ""
  pullPolicy: IfNotPresent
imagePullSecrets: []
# The image of runners. The default is the manager's own.
runtimeImage: ""
# Names of pull secrets in the release's namespace. Each is copied into every namespace that has a
# runner, where whoever may read Secrets can read it.
runnerPullSecrets: []

# One is the leader, and the others stand by.
replicas: 2

crd:
  install: true
  # Deleting the CRDs deletes every application.
  keep: true

# Lets applications write files: each shared runner gets a claim in its own namespace.
files:
  enabled: false
  # The defaults are those under state.
  size: ""
  storageClassName: ""

# As files, and mounts the volume on which the manager used to keep them, to copy them from there.
# It means one replica, and the volume outlives the release.
state:
  enabled: false
  size: 10Gi
  storageClassName: ""
  existingClaim: ""

# Ranges that shared applications may dial although they are refused by default, in CIDR notation.
allowEgress: []

# The host, or host:port, in the URLs of Flux's artifacts, if Flux is not in flux-system or the cluster's
# domain is not cluster.local.
fluxSourceHost: ""

# Where the actions of a namespace that is being deleted are undone. The release makes it.
undoNamespace: telo-undo

extraArgs: []

# The memory request is also Go's soft limit.
resources:
  requests:
    cpu: 100m
    memory: 256Mi
  limits:
    memory: 512Mi

podAnnotations: {}
priorityClassName: ""
nodeSelector: {}
tolerations: []
affinity: {}
