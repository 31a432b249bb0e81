# One tenant of a product: a quota, its settings, a Deployment and a Service, wired by CEL.
#
#   kubectl create namespace acme
#   kubectl apply -n acme -f examples/tenant/rights.yaml -f examples/tenant/application.yaml
#
# Changing PLAN or IMAGE updates the objects in place. Deleting the application deletes them, each
# before those that it reads. That takes the rights, so they go afterwards:
#
#   kubectl delete -n acme -f examples/tenant/application.yaml
#   kubectl delete -n acme -f examples/tenant/rights.yaml
apiVersion: telo.run/v1alpha1
kind: TeloApplication
metadata:
  name: tenant
spec:
  serviceAccountName: tenant-manager
  # An update whose pods do not come up in time is taken back.
  onFailure: Rollback
  timeout: 5m
  env:
    - { name: TENANT, value: acme }
    - { name: PLAN, value: small }
  manifest: |
    kind: Telo.Application
    metadata: { name: Tenant }
    imports: { Kube: builtin:kube }
    variables:
      tenant: { env: TENANT, type: string }
      plan: { env: PLAN, type: string, enum: [small, large] }
      image: { env: IMAGE, type: string, default: "nginxinc/nginx-unprivileged:1.27" }
    ---
    kind: Kube.Object
    metadata: { name: quota }
    object:
      apiVersion: v1
      kind: ResourceQuota
      metadata: { name: !cel variables.tenant }
      spec:
        hard:
          pods: !cel "variables.plan == 'large' ? '20' : '4'"
    ---
    kind: Kube.Object
    metadata: { name: settings }
    object:
      apiVersion: v1
      kind: ConfigMap
      metadata: { name: !cel "variables.tenant + '-settings'" }
      data:
        TENANT: !cel variables.tenant
        MAX_PODS: !cel resources.quota.object.spec.hard.pods
    ---
    # It reads the settings, so it is applied after them and deleted before them.
    kind: Kube.Object
    metadata: { name: web }
    object:
      apiVersion: apps/v1
      kind: Deployment
      metadata: { name: !cel "variables.tenant + '-web'" }
      spec:
        replicas: !cel "variables.plan == 'large' ? 3 : 1"
        selector:
          matchLabels: { tenant: !cel variables.tenant }
        template:
          metadata:
            labels: { tenant: !cel variables.tenant }
            # New settings restart the pods.
            annotations: { settings: !cel sha256(json(resources.settings.object.data)) }
          spec:
            containers:
              - name: web
                image: !cel variables.image
                ports: [{ containerPort: 8080 }]
                envFrom: [{ configMapRef: { name: !cel resources.settings.object.metadata.name } }]
    ---
    # It reads the Deployment, so it waits until that is available.
    kind: Kube.Object
    metadata: { name: service }
    object:
      apiVersion: v1
      kind: Service
      metadata: { name: !cel resources.web.object.metadata.name }
      spec:
        selector: !cel resources.web.object.spec.selector.matchLabels
        ports: [{ name: http, port: 80, targetPort: 8080 }]
