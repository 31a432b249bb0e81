# What a platform team offers to the others. They import this folder, or what `telo publish` has pushed of it.
kind: Telo.Library
metadata: { name: Platform, version: 1.0.0 }
imports: { Kube: builtin:kube }
exports: { kinds: [WebApp] }
---
# When the platform team edits this ConfigMap, every WebApp follows.
kind: Kube.Lookup
metadata: { name: defaults }
object: { apiVersion: v1, kind: ConfigMap, metadata: { name: web-defaults, namespace: platform } }
---
kind: Telo.Definition
metadata:
  name: WebApp
  description: A Deployment for each track behind one Service, with a session key, and an Ingress if it is public.
schema:
  type: object
  required: [tracks]
  additionalProperties: false
  properties:
    tracks:
      description: The versions that run side by side, such as `stable` and `canary`.
      type: array
      items:
        type: object
        required: [name, image]
        additionalProperties: false
        properties:
          name: { type: string }
          image: { type: string }
          replicas: { type: integer, minimum: 0, default: 1 }
    port: { description: The port that the containers listen on., type: integer, default: 8080 }
    public: { description: Whether it gets an Ingress., type: boolean, default: false }
resources:
  - kind: Kube.Object
    metadata: { name: session }
    object:
      apiVersion: v1
      kind: Secret
      metadata: { name: !interpolate "${{ self.name }}-session" }
      # It is drawn once, and then kept.
      stringData: { SESSION_KEY: !cel uuidv4() }

  - kind: Kube.Objects
    metadata: { name: tracks }
    forEach: !cel self.tracks
    object:
      apiVersion: apps/v1
      kind: Deployment
      metadata: { name: !interpolate "${{ self.name }}-${{ item.name }}" }
      spec:
        replicas: !cel item.replicas
        selector:
          matchLabels: { app: !cel self.name, track: !cel item.name }
        template:
          metadata:
            labels: { app: !cel self.name, track: !cel item.name }
          spec:
            securityContext: { runAsNonRoot: true, seccompProfile: { type: RuntimeDefault } }
            containers:
              - name: web
                image: !cel item.image
                ports: [{ name: http, containerPort: !cel self.port }]
                envFrom: [{ secretRef: { name: !cel resources.session.object.metadata.name } }]
                readinessProbe: { tcpSocket: { port: http } }
                resources:
                  limits: { memory: !cel resources.defaults.object.data.memory }
                securityContext: { allowPrivilegeEscalation: false, capabilities: { drop: [ALL] } }

  - kind: Kube.Object
    metadata: { name: service }
    object:
      apiVersion: v1
      kind: Service
      metadata: { name: !cel self.name }
      spec:
        selector: { app: !cel self.name }
        ports: [{ name: http, port: 80, targetPort: http }]

  - kind: Kube.Object
    metadata: { name: ingress }
    when: !cel self.public
    object:
      apiVersion: networking.k8s.io/v1
      kind: Ingress
      metadata: { name: !cel self.name }
      spec:
        rules:
          - host: !interpolate "${{ self.name }}.${{ resources.defaults.object.data.domain }}"
            http:
              paths:
                - path: /
                  pathType: Prefix
                  backend: { service: { name: !cel resources.service.object.metadata.name, port: { name: http } } }

  # These are status.outputs.<the WebApp's name>.url and .deployments.
  - kind: Kube.Output
    metadata: { name: url }
    value: !cel >-
      'http://' + (self.public ? resources.ingress.object.spec.rules[0].host : resources.service.object.spec.clusterIP)
  - kind: Kube.Output
    metadata: { name: deployments }
    value: !cel resources.tracks.objects.map(d, d.metadata.name)
