nameReference:
  - kind: ConfigMap
    version: v1
    fieldSpecs:
      - { group: telo.run, kind: TeloApplication, path: spec/filesFrom/configMapRef/name }
      - { group: telo.run, kind: TeloApplication, path: spec/env/valueFrom/configMapKeyRef/name }
      - { group: telo.run, kind: TeloApplication, path: spec/envFrom/configMapRef/name }
  - kind: Secret
    version: v1
    fieldSpecs:
      - { group: telo.run, kind: TeloApplication, path: spec/env/valueFrom/secretKeyRef/name }
      - { group: telo.run, kind: TeloApplication, path: spec/envFrom/secretRef/name }
      - { group: telo.run, kind: TeloApplication, path: spec/pullSecrets/name }
  - kind: ServiceAccount
    fieldSpecs:
      - { group: telo.run, kind: TeloApplication, path: spec/serviceAccountName }
  - kind: TeloApplication
    group: telo.run
    fieldSpecs:
      - { group: telo.run, kind: TeloApplication, path: spec/dependsOn/name }
  - kind: GitRepository
    group: source.toolkit.fluxcd.io
    fieldSpecs:
      - { group: telo.run, kind: TeloApplication, path: spec/sourceRef/name }
  - kind: OCIRepository
    group: source.toolkit.fluxcd.io
    fieldSpecs:
      - { group: telo.run, kind: TeloApplication, path: spec/sourceRef/name }
  - kind: Bucket
    group: source.toolkit.fluxcd.io
    fieldSpecs:
      - { group: telo.run, kind: TeloApplication, path: spec/sourceRef/name }
  - kind: TeloRunner
    group: telo.run
    fieldSpecs:
      - { group: telo.run, kind: TeloApplication, path: spec/runner }
  - kind: PersistentVolumeClaim
    version: v1
    fieldSpecs:
      - { group: telo.run, kind: TeloRunner, path: spec/volumeClaimName }
