apiVersion: telo.run/v1alpha1
kind: TeloApplication
metadata:
  name: greeter
spec:
  filesFrom:
    - configMapRef:
        name: greeter-files
  envFrom:
    - configMapRef:
        name: greeter-env
