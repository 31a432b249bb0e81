apiVersion: telo.run/v1alpha1
kind: TeloApplication
metadata:
  name: shop
spec:
  serviceAccountName: webapp
  # An update whose pods do not come up in time is taken back.
  onFailure: Rollback
  manifestPath: shop/telo.yaml
  # With Flux, `sourceRef` names this folder instead, and there are no ConfigMaps.
  filesFrom:
    - { configMapRef: { name: shop-files }, path: shop }
    - { configMapRef: { name: webapp-files }, path: platform/webapp }
