# As ../files, and mounts the volume on which the manager used to keep applications' files. It copies
# each folder from there to its runner's claim. Only one manager can hold the volume.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources:
  - claim.yaml
patches:
  - target:
      kind: Deployment
      name: telo-manager
    patch: |
      - { op: replace, path: /spec/replicas, value: 1 }
      - { op: replace, path: /spec/strategy/rollingUpdate, value: { maxSurge: 0, maxUnavailable: 1 } }
      - { op: add, path: /spec/template/spec/securityContext/fsGroup, value: 65532 }
      - { op: add, path: /spec/template/spec/securityContext/fsGroupChangePolicy, value: OnRootMismatch }
      - { op: add, path: /spec/template/spec/volumes, value: [{ name: state, persistentVolumeClaim: { claimName: telo-state } }] }
      - { op: add, path: /spec/template/spec/containers/0/volumeMounts, value: [{ name: state, mountPath: /var/lib/telo }] }
      - { op: add, path: /spec/template/spec/containers/0/args/-, value: --state-dir=/var/lib/telo }
      - { op: add, path: /spec/template/spec/containers/0/args/-, value: --runner-claim-size=10Gi }
