# A job: it runs once, prints into its runner's log, and is then Ready with the reason Completed.
apiVersion: telo.run/v1alpha1
kind: TeloApplication
metadata:
  name: sample
spec:
  env:
    - name: WHO
      value: Kubernetes
  manifest: |
    kind: Telo.Application
    metadata:
      name: Sample
    imports:
      Console: builtin:console
    variables:
      who: { env: WHO, type: string }
    targets:
      - invoke: !ref Console.writeLine
        inputs:
          output: !interpolate "Hello, ${{ variables.who }}!"
