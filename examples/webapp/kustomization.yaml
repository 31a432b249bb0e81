# A platform team offers the kind WebApp (platform/webapp), and another team uses it (shop).
#
#   kubectl apply -f examples/webapp/platform/defaults.yaml
#   kubectl create namespace team
#   kubectl apply -n team -f examples/webapp/platform/rights.yaml
#   kubectl apply -n team -k examples/webapp
#   kubectl wait -n team telo/shop --for=condition=Ready
#   kubectl get -n team telo/shop -o jsonpath='{.status.outputs.storefront.url}'
#
# Take the track `canary` out of shop/telo.yaml and apply again, and its Deployment goes.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - application.yaml
components:
  - ../../config/components/name-references
configMapGenerator:
  - name: shop-files
    files: [shop/telo.yaml]
  - name: webapp-files
    files: [platform/webapp/telo.yaml]
generatorOptions:
  annotations:
    # Flux would take Telo's expressions for its own variables.
    kustomize.toolkit.fluxcd.io/substitute: disabled
