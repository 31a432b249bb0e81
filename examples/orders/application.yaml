apiVersion: telo.run/v1alpha1
kind: TeloApplication
metadata:
  name: orders
spec:
  filesFrom:
    - configMapRef: { name: orders-files }
  envFrom:
    - secretRef: { name: orders }
