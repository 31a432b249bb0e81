---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: teloapplications.telo.run
spec:
  group: telo.run
  names:
    kind: TeloApplication
    listKind: TeloApplicationList
    plural: teloapplications
    shortNames:
    - telo
    singular: teloapplication
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .status.conditions[?(@.type=="Healthy")].status
      name: Healthy
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].reason
      name: Reason
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    - jsonPath: .status.conditions[?(@.type=="Ready")].message
      name: Status
      type: string
    - jsonPath: .status.ports[0].address
      name: Address
      priority: 1
      type: string
    - jsonPath: .status.readyReplicas
      name: Pods
      priority: 1
      type: integer
    - jsonPath: .status.readyRevision
      name: Revision
      priority: 1
      type: string
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: TeloApplication runs a Telo manifest, and undoes what it did
          when it is deleted.
        properties:
          apiVersion:
            description: |-
              APIVersion defines the versioned schema of this representation of an object.
              Servers should convert recognized schemas to the latest internal value, and
              may reject unrecognized values.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#resources
            type: string
          kind:
            description: |-
              Kind is a string value representing the REST resource this object represents.
              Servers may infer this from the endpoint the client submits requests to.
              Cannot be updated.
              In CamelCase.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#types-kinds
            type: string
          metadata:
            type: object
          spec:
            description: TeloApplicationSpec is an application's files, its environment,
              and how it is operated.
            properties:
              args:
                description: |-
                  Args are the application's command line, which the `arg` of its variables and ports reads. They
                  win over the environment, and are taken as they are: $(NAME) is not expanded.
                items:
                  maxLength: 4096
                  type: string
                maxItems: 256
                type: array
                x-kubernetes-list-type: atomic
              binaryFiles:
                additionalProperties:
                  format: byte
                  type: string
                description: BinaryFiles are other files by relative path, in base64.
                type: object
              dedicated:
                description: Dedicated gives the application a runner of its own,
                  without the limits of a shared one.
                properties:
                  nodeSelector:
                    additionalProperties:
                      type: string
                    description: NodeSelector is as in a pod.
                    type: object
                  podTemplate:
                    description: PodTemplate is laid over the operator's own, as a
                      strategic merge patch. The container is named telo.
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  replicas:
                    default: 1
                    description: Replicas is the number of pods. Changing it makes
                      no new revision.
                    format: int32
                    minimum: 0
                    type: integer
                  resources:
                    description: |-
                      Resources are those of each pod's container. The field is required, though it may be empty,
                      so that `kubectl scale` alone cannot move a shared application into pods.
                    properties:
                      claims:
                        description: |-
                          Claims lists the names of resources, defined in spec.resourceClaims,
                          that are used by this container.

                          This field depends on the
                          DynamicResourceAllocation feature gate.

                          This field is immutable. It can only be set for containers.
                        items:
                          description: ResourceClaim references one entry in PodSpec.ResourceClaims.
                          properties:
                            name:
                              description: |-
                                Name must match the name of one entry in pod.spec.resourceClaims of
                                the Pod where this field is used. It makes that resource available
                                inside a container.
                              type: string
                            request:
                              description: |-
                                Request is the name chosen for a request in the referenced claim.
                                If empty, everything from the claim is made available, otherwise
                                only the result of this request.
                              type: string
                          required:
                          - name
                          type: object
                        type: array
                        x-kubernetes-list-map-keys:
                        - name
                        x-kubernetes-list-type: map
                      limits:
                        additionalProperties:
                          anyOf:
                          - type: integer
                          - type: string
                          pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                          x-kubernetes-int-or-string: true
                        description: |-
                          Limits describes the maximum amount of compute resources allowed.
                          More info: https://kubernetes.io/docs/concepts/configuration/manage-resources-containers/
                        type: object
                      requests:
                        additionalProperties:
                          anyOf:
                          - type: integer
                          - type: string
                          pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                          x-kubernetes-int-or-string: true
                        description: |-
                          Requests describes the minimum amount of compute resources required.
                          If Requests is omitted for a container, it defaults to Limits if that is explicitly specified,
                          otherwise to an implementation-defined value. Requests cannot exceed Limits.
                          More info: https://kubernetes.io/docs/concepts/configuration/manage-resources-containers/
                        type: object
                    type: object
                  tolerations:
                    description: Tolerations are as in a pod.
                    items:
                      description: |-
                        The pod this Toleration is attached to tolerates any taint that matches
                        the triple <key,value,effect> using the matching operator <operator>.
                      properties:
                        effect:
                          description: |-
                            Effect indicates the taint effect to match. Empty means match all taint effects.
                            When specified, allowed values are NoSchedule, PreferNoSchedule and NoExecute.
                          type: string
                        key:
                          description: |-
                            Key is the taint key that the toleration applies to. Empty means match all taint keys.
                            If the key is empty, operator must be Exists; this combination means to match all values and all keys.
                          type: string
                        operator:
                          description: |-
                            Operator represents a key's relationship to the value.
                            Valid operators are Exists, Equal, Lt, and Gt. Defaults to Equal.
                            Exists is equivalent to wildcard for value, so that a pod can
                            tolerate all taints of a particular category.
                            Lt and Gt perform numeric comparisons (requires feature gate TaintTolerationComparisonOperators).
                          type: string
                        tolerationSeconds:
                          description: |-
                            TolerationSeconds represents the period of time the toleration (which must be
                            of effect NoExecute, otherwise this field is ignored) tolerates the taint. By default,
                            it is not set, which means tolerate the taint forever (do not evict). Zero and
                            negative values will be treated as 0 (evict immediately) by the system.
                          format: int64
                          type: integer
                        value:
                          description: |-
                            Value is the taint value the toleration matches to.
                            If the operator is Exists, the value should be empty, otherwise just a regular string.
                          type: string
                      type: object
                    type: array
                    x-kubernetes-list-type: atomic
                  volumeClaimName:
                    description: |-
                      VolumeClaimName names a PersistentVolumeClaim for the files that the application writes. All
                      its pods then run on one node. Without it, the application may write no file.
                    maxLength: 253
                    type: string
                required:
                - resources
                type: object
              deletionPolicy:
                description: |-
                  DeletionPolicy is what deletion does to durable effects. Revert, the default, undoes them.
                  Orphan leaves them in place.
                enum:
                - Revert
                - Orphan
                type: string
              dependsOn:
                description: |-
                  DependsOn lists applications of this namespace that must be Ready before a new revision
                  starts. When both are being deleted, this one goes first.
                items:
                  description: Reference names an object in the application's namespace.
                  properties:
                    name:
                      description: Name is the object's name.
                      maxLength: 253
                      minLength: 1
                      type: string
                  required:
                  - name
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - name
                x-kubernetes-list-type: map
              env:
                description: Env and EnvFrom are the application's whole environment.
                  Env wins over EnvFrom.
                items:
                  description: EnvVar is one environment variable.
                  properties:
                    name:
                      description: Name is the variable's name.
                      minLength: 1
                      type: string
                    value:
                      description: |-
                        Value is the variable's text. As in a container, $(NAME) stands for a variable that is
                        defined earlier, and $$ for a dollar sign.
                      type: string
                    valueFrom:
                      description: ValueFrom takes the text from a Secret or a ConfigMap.
                      properties:
                        configMapKeyRef:
                          description: ConfigMapKeyRef selects a key of a ConfigMap.
                          properties:
                            key:
                              description: |-
                                The key to select from the ConfigMap's Data field.
                                Keys in the BinaryData field are not currently propagated to container env vars.
                              type: string
                            name:
                              default: ""
                              description: |-
                                Name of the referent.
                                This field is effectively required, but due to backwards compatibility is
                                allowed to be empty. Instances of this type with an empty value here are
                                almost certainly wrong.
                                More info: https://kubernetes.io/docs/concepts/overview/working-with-objects/names/#names
                              type: string
                            optional:
                              description: Specify whether the ConfigMap or its key
                                must be defined
                              type: boolean
                          required:
                          - key
                          type: object
                          x-kubernetes-map-type: atomic
                        secretKeyRef:
                          description: SecretKeyRef selects a key of a Secret.
                          properties:
                            key:
                              description: The key of the secret to select from.  Must
                                be a valid secret key.
                              type: string
                            name:
                              default: ""
                              description: |-
                                Name of the referent.
                                This field is effectively required, but due to backwards compatibility is
                                allowed to be empty. Instances of this type with an empty value here are
                                almost certainly wrong.
                                More info: https://kubernetes.io/docs/concepts/overview/working-with-objects/names/#names
                              type: string
                            optional:
                              description: Specify whether the Secret or its key must
                                be defined
                              type: boolean
                          required:
                          - key
                          type: object
                          x-kubernetes-map-type: atomic
                      type: object
                      x-kubernetes-validations:
                      - message: exactly one of the fields in [secretKeyRef configMapKeyRef]
                          must be set
                        rule: (has(self.secretKeyRef)?1:0)+(has(self.configMapKeyRef)?1:0)
                          == 1
                  required:
                  - name
                  type: object
                  x-kubernetes-validations:
                  - message: 'value and valueFrom exclude each other: write the text
                      in value, or name its Secret or ConfigMap in valueFrom'
                    rule: '!(has(self.value) && has(self.valueFrom))'
                type: array
                x-kubernetes-list-map-keys:
                - name
                x-kubernetes-list-type: map
              envFrom:
                description: EnvFrom adds all the keys of Secrets and ConfigMaps to
                  the environment. The last source wins.
                items:
                  description: EnvFromSource represents the source of a set of ConfigMaps
                    or Secrets
                  properties:
                    configMapRef:
                      description: The ConfigMap to select from
                      properties:
                        name:
                          default: ""
                          description: |-
                            Name of the referent.
                            This field is effectively required, but due to backwards compatibility is
                            allowed to be empty. Instances of this type with an empty value here are
                            almost certainly wrong.
                            More info: https://kubernetes.io/docs/concepts/overview/working-with-objects/names/#names
                          type: string
                        optional:
                          description: Specify whether the ConfigMap must be defined
                          type: boolean
                      type: object
                      x-kubernetes-map-type: atomic
                    prefix:
                      description: |-
                        Optional text to prepend to the name of each environment variable.
                        May consist of any printable ASCII characters except '='.
                      type: string
                    secretRef:
                      description: The Secret to select from
                      properties:
                        name:
                          default: ""
                          description: |-
                            Name of the referent.
                            This field is effectively required, but due to backwards compatibility is
                            allowed to be empty. Instances of this type with an empty value here are
                            almost certainly wrong.
                            More info: https://kubernetes.io/docs/concepts/overview/working-with-objects/names/#names
                          type: string
                        optional:
                          description: Specify whether the Secret must be defined
                          type: boolean
                      type: object
                      x-kubernetes-map-type: atomic
                  type: object
                type: array
                x-kubernetes-list-type: atomic
              files:
                additionalProperties:
                  type: string
                description: 'Files are other text files by relative path: libraries,
                  includes and static assets.'
                type: object
              filesFrom:
                description: FilesFrom adds the keys of ConfigMaps as files. It may
                  supply telo.yaml.
                items:
                  description: FilesSource is a ConfigMap whose keys become files.
                  properties:
                    configMapRef:
                      description: ConfigMapRef names the ConfigMap.
                      properties:
                        name:
                          description: Name is the object's name.
                          maxLength: 253
                          minLength: 1
                          type: string
                      required:
                      - name
                      type: object
                    path:
                      description: Path is the folder that the files go in. The default
                        is the root of the files.
                      type: string
                  required:
                  - configMapRef
                  type: object
                type: array
                x-kubernetes-list-type: atomic
              manifest:
                description: |-
                  Manifest is the text of telo.yaml. It is text because kubectl and kustomize drop YAML tags
                  such as !ref.
                type: string
              manifestPath:
                description: |-
                  ManifestPath is where the manifest lies among the files, for one that imports from a folder
                  above its own. The default is telo.yaml.
                maxLength: 1024
                type: string
              onFailure:
                description: |-
                  OnFailure is what happens to a revision that is not ready at its timeout. Retry, the default,
                  goes on trying. Rollback unwinds it, and waits for a change.
                enum:
                - Retry
                - Rollback
                type: string
              pullSecrets:
                description: |-
                  PullSecrets name Secrets of the type kubernetes.io/dockerconfigjson, with the credentials for
                  oci:// imports. They are no part of a revision, so rotating them starts nothing.
                items:
                  description: Reference names an object in the application's namespace.
                  properties:
                    name:
                      description: Name is the object's name.
                      maxLength: 253
                      minLength: 1
                      type: string
                  required:
                  - name
                  type: object
                maxItems: 16
                type: array
                x-kubernetes-list-map-keys:
                - name
                x-kubernetes-list-type: map
              runner:
                description: |-
                  Runner names the TeloRunner, in this namespace, whose pods run the application. The one named
                  "default" need not exist. Changing it is an update without a gap.
                maxLength: 51
                pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                type: string
              serviceAccountName:
                description: |-
                  ServiceAccountName is the identity with which the kinds of Kube read and write. The default is
                  the namespace's ServiceAccount "default".
                maxLength: 253
                pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                type: string
              sourceRef:
                description: SourceRef takes all the files from a folder of a Flux
                  source's artifact.
                properties:
                  kind:
                    description: Kind is GitRepository, OCIRepository or Bucket.
                    enum:
                    - GitRepository
                    - OCIRepository
                    - Bucket
                    type: string
                  name:
                    description: Name is the source's name.
                    maxLength: 253
                    pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                    type: string
                  path:
                    description: Path is the folder that holds the application's files.
                      The default is the artifact's root.
                    maxLength: 1024
                    type: string
                    x-kubernetes-validations:
                    - message: write the folder from the root of the source, without
                        .., as in apps/shop
                      rule: '!self.matches(''(^|/)[.][.](/|$)'')'
                required:
                - kind
                - name
                type: object
              suspend:
                description: |-
                  Suspend stops new revisions, retries and drift repair. What runs keeps running, and deletion
                  still undoes.
                type: boolean
              timeout:
                description: Timeout is how long a revision may take before it is
                  Stalled. The default is 5m.
                maxLength: 32
                pattern: ^([0-9]+(\.[0-9]+)?(ms|s|m|h))+$
                type: string
                x-kubernetes-validations:
                - message: must be a positive duration, such as 90s or 5m
                  rule: duration(self) > duration('0s')
            type: object
            x-kubernetes-validations:
            - message: 'runner and dedicated exclude each other: name a TeloRunner
                to share, or ask for pods of its own'
              rule: '!(has(self.runner) && has(self.dedicated))'
            - message: 'sourceRef excludes manifest, files, binaryFiles and filesFrom:
                keep all the files in the source, or remove sourceRef'
              rule: '!has(self.sourceRef) || !(has(self.manifest) || has(self.files)
                || has(self.binaryFiles) || has(self.filesFrom))'
            - message: 'the application has no source: write its telo.yaml in manifest,
                name a Flux source in sourceRef, or name a ConfigMap in filesFrom'
              optionalOldSelf: true
              rule: has(self.sourceRef) || has(self.manifest) && size(self.manifest)
                > 0 || has(self.files) && size(self.files) > 0 || has(self.binaryFiles)
                && size(self.binaryFiles) > 0 || has(self.filesFrom) && size(self.filesFrom)
                > 0 || oldSelf.hasValue() && !(has(oldSelf.value().sourceRef) || has(oldSelf.value().manifest)
                && size(oldSelf.value().manifest) > 0 || has(oldSelf.value().files)
                && size(oldSelf.value().files) > 0 || has(oldSelf.value().binaryFiles)
                && size(oldSelf.value().binaryFiles) > 0 || has(oldSelf.value().filesFrom)
                && size(oldSelf.value().filesFrom) > 0)
            - message: 'manifest and files both give the manifest: remove it from
                one of them'
              optionalOldSelf: true
              rule: '!(has(self.manifest) && size(self.manifest) > 0 && has(self.files)
                && (has(self.manifestPath) ? self.manifestPath : ''telo.yaml'') in
                self.files) || oldSelf.hasValue() && has(oldSelf.value().manifest)
                && size(oldSelf.value().manifest) > 0 && has(oldSelf.value().files)
                && (has(oldSelf.value().manifestPath) ? oldSelf.value().manifestPath
                : ''telo.yaml'') in oldSelf.value().files'
          status:
            default:
              observedGeneration: -1
            description: TeloApplicationStatus tells where an application stands.
              It holds no secrets.
            properties:
              conditions:
                description: |-
                  Conditions are Ready, Validated and Initialized; and, while they are true, Reconciling,
                  Stalled, Deferred, Withheld, RecoveryFailed and RunnerDegraded.
                items:
                  description: Condition contains details for one aspect of the current
                    state of this API Resource.
                  properties:
                    lastTransitionTime:
                      description: |-
                        lastTransitionTime is the last time the condition transitioned from one status to another.
                        This should be when the underlying condition changed.  If that is not known, then using the time when the API field changed is acceptable.
                      format: date-time
                      type: string
                    message:
                      description: |-
                        message is a human readable message indicating details about the transition.
                        This may be an empty string.
                      maxLength: 32768
                      type: string
                    observedGeneration:
                      description: |-
                        observedGeneration represents the .metadata.generation that the condition was set based upon.
                        For instance, if .metadata.generation is currently 12, but the .status.conditions[x].observedGeneration is 9, the condition is out of date
                        with respect to the current state of the instance.
                      format: int64
                      minimum: 0
                      type: integer
                    reason:
                      description: |-
                        reason contains a programmatic identifier indicating the reason for the condition's last transition.
                        Producers of specific condition types may define expected values and meanings for this field,
                        and whether the values are considered a guaranteed API.
                        The value should be a CamelCase string.
                        This field may not be empty.
                      maxLength: 1024
                      minLength: 1
                      pattern: ^[A-Za-z]([A-Za-z0-9_,:]*[A-Za-z0-9_])?$
                      type: string
                    status:
                      description: status of the condition, one of True, False, Unknown.
                      enum:
                      - "True"
                      - "False"
                      - Unknown
                      type: string
                    type:
                      description: type of condition in CamelCase or in foo.example.com/CamelCase.
                      maxLength: 316
                      pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])$
                      type: string
                  required:
                  - lastTransitionTime
                  - message
                  - reason
                  - status
                  - type
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
              effects:
                description: Effects are the durable effects, those in trouble first.
                  At most 100 are listed.
                items:
                  description: EffectStatus tells where one durable effect stands.
                  properties:
                    description:
                      description: Description says what was done.
                      type: string
                    id:
                      description: ID is what the annotation telo.run/forget takes.
                      type: string
                    resource:
                      description: Resource is the resource that declares the effect.
                      type: string
                    state:
                      description: State is Pending, Done, Undoing or Refusing.
                      type: string
                  required:
                  - description
                  - id
                  - resource
                  - state
                  type: object
                type: array
                x-kubernetes-list-type: atomic
              imports:
                description: Imports are the libraries that were fetched for the ready
                  revision. At most 100 are listed.
                items:
                  description: ImportStatus is a library that was fetched.
                  properties:
                    digest:
                      description: 'Digest is that of its manifest. After the source
                        and a #, it pins an import.'
                      type: string
                    source:
                      description: Source is where it is from, such as oci://registry.example.com/acme/billing@1.2.0.
                      type: string
                  required:
                  - digest
                  - source
                  type: object
                type: array
                x-kubernetes-list-type: atomic
              inventory:
                description: |-
                  Inventory is what `kubectl telo` needs of the ledger, as JSON in gzip: the names of all durable
                  effects, and salted digests. It holds none of their values.
                format: byte
                type: string
              lastHandledReconcileAt:
                description: |-
                  LastHandledReconcileAt is the last value of the annotation reconcile.fluxcd.io/requestedAt
                  that was acted on.
                type: string
              observedGeneration:
                description: ObservedGeneration is the generation of the spec that
                  this status is about.
                format: int64
                type: integer
              outputs:
                additionalProperties:
                  x-kubernetes-preserve-unknown-fields: true
                description: |-
                  Outputs are the values of the ready revision's Kube.Output resources, by their names. Those of an
                  import or of a templated resource are in a map under its name.
                type: object
              ports:
                description: Ports are the ports that the ready revision listens on.
                items:
                  description: PortStatus tells where a declared port is served.
                  properties:
                    address:
                      description: Address is the host:port at which it is served
                        now.
                      type: string
                    name:
                      description: Name is the port's name in the Service.
                      type: string
                    port:
                      description: Port is the number that the manifest declares.
                      format: int32
                      type: integer
                    targetPort:
                      description: TargetPort is the port of the runner's pods that
                        stands for it, which a NetworkPolicy must admit.
                      format: int32
                      type: integer
                  required:
                  - name
                  - port
                  type: object
                type: array
                x-kubernetes-list-type: atomic
              readyReplicas:
                description: ReadyReplicas counts those that serve, whichever their
                  revision.
                format: int32
                type: integer
              readyRevision:
                description: ReadyRevision is the last revision that became ready.
                  It serves until another does.
                type: string
              replicas:
                description: Replicas counts the pods of a dedicated application.
                format: int32
                type: integer
              resources:
                description: Resources are those of the attempted revision, root causes
                  first. At most 100 are listed.
                items:
                  description: ResourceStatus tells where one resource of the manifests
                    stands.
                  properties:
                    blockedBy:
                      description: BlockedBy is the root cause that a deferred resource
                        waits for.
                      type: string
                    code:
                      description: Code is the code of its error.
                      type: string
                    kind:
                      description: Kind is the kind as the manifest writes it.
                      type: string
                    location:
                      description: Location is a file and a line, such as telo.yaml:12.
                      type: string
                    message:
                      description: Message is the text of its error.
                      type: string
                    name:
                      description: Name carries the path of imports, as in Billing.db.
                      type: string
                    state:
                      description: State is Initialized, Running, Completed, Waiting,
                        Deferred, Failed or Withheld.
                      type: string
                  required:
                  - name
                  - state
                  type: object
                type: array
                x-kubernetes-list-type: atomic
              revision:
                description: Revision identifies the files and the environment that
                  were last attempted.
                type: string
              selector:
                description: Selector matches the pods of a dedicated application.
                type: string
              source:
                description: Source tells which artifacts of spec.sourceRef those
                  two revisions have their files from.
                properties:
                  digest:
                    description: Digest is that artifact's, which was verified.
                    type: string
                  readyRevision:
                    description: ReadyRevision is that of the last artifact whose
                      files became ready.
                    type: string
                  revision:
                    description: Revision is that of the last artifact that was accepted,
                      such as main@sha1:<commit>.
                    type: string
                required:
                - digest
                - revision
                type: object
            type: object
        required:
        - spec
        type: object
        x-kubernetes-validations:
        - message: 'the name must suit a Service: at most 63 lower-case letters, digits
            and hyphens, starting with a letter'
          rule: size(self.metadata.name) <= 63 && self.metadata.name.matches('^[a-z]([-a-z0-9]*[a-z0-9])?$')
    served: true
    storage: true
    subresources:
      scale:
        labelSelectorPath: .status.selector
        specReplicasPath: .spec.dedicated.replicas
        statusReplicasPath: .status.replicas
      status: {}
