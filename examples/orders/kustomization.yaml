#   kubectl create secret generic orders --from-literal=DATABASE_URL=postgres://… \
#     --from-literal=WRAP_KEY="$(openssl rand -hex 32)" --from-literal=WEBHOOK_SECRET=…
#   kubectl apply -k examples/orders
#   kubectl wait telo/orders --for=condition=Ready
#   kubectl port-forward svc/orders 8080
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - application.yaml
components:
  - ../../config/components/name-references
configMapGenerator:
  - name: orders-files
    files: [telo.yaml, users.yaml, orders.yaml, payments.yaml, fulfilment.yaml, mail.yaml]
generatorOptions:
  annotations:
    # Flux would take Telo's expressions for its own variables.
    kustomize.toolkit.fluxcd.io/substitute: disabled
