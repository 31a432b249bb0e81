apiVersion: v1
kind: Namespace
metadata:
  creationTimestamp: "2026-12-31T17:32:49Z"
  labels:
    kubernetes.io/metadata.name: shop
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:labels:
          .: {}
          f:kubernetes.io/metadata.name: {}
    manager: kubectl-create
    operation: Update
    time: "2026-12-31T17:32:49Z"
  name: shop
  resourceVersion: "208"
  uid: a67c10ce-1029-4212-95a4-4ee96d545ad8
spec:
  finalizers:
  - kubernetes
status:
  phase: Active
---
apiVersion: v1
items:
- apiVersion: v1
  kind: ServiceAccount
  metadata:
    creationTimestamp: "2026-12-31T17:32:50Z"
    name: default
    namespace: shop
    resourceVersion: "209"
    uid: 9059e778-88a1-470e-9fc6-28d0e2e33095
- apiVersion: telo.run/v1alpha1
  kind: TeloApplication
  metadata:
    creationTimestamp: "2026-12-31T17:32:52Z"
    finalizers:
    - telo.run/effects
    generation: 1
    managedFields:
    - apiVersion: telo.run/v1alpha1
      fieldsType: FieldsV1
      fieldsV1:
        f:spec:
          .: {}
          f:manifest: {}
      manager: kubectl-create
      operation: Update
      time: "2026-12-31T17:32:52Z"
    - apiVersion: telo.run/v1alpha1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:finalizers:
            .: {}
            v:"telo.run/effects": {}
      manager: manager
      operation: Update
      time: "2026-12-31T17:32:52Z"
    - apiVersion: telo.run/v1alpha1
      fieldsType: FieldsV1
      fieldsV1:
        f:status:
          f:conditions:
            .: {}
            k:{"type":"Initialized"}:
              .: {}
              f:lastTransitionTime: {}
              f:message: {}
              f:observedGeneration: {}
              f:reason: {}
              f:status: {}
              f:type: {}
            k:{"type":"Ready"}:
              .: {}
              f:lastTransitionTime: {}
              f:message: {}
              f:observedGeneration: {}
              f:reason: {}
              f:status: {}
              f:type: {}
            k:{"type":"Validated"}:
              .: {}
              f:lastTransitionTime: {}
              f:message: {}
              f:observedGeneration: {}
              f:reason: {}
              f:status: {}
              f:type: {}
          f:observedGeneration: {}
          f:readyRevision: {}
          f:resources: {}
          f:revision: {}
      manager: manager
      operation: Update
      subresource: status
      time: "2026-12-31T17:32:53Z"
    name: report
    namespace: shop
    resourceVersion: "222"
    uid: b206f692-2f1e-43e5-ac1a-c866681ace78
  spec:
    manifest: |
      kind: Telo.Application
      metadata: { name: Report }
      imports: { Console: builtin:console }
      targets: [{ invoke: !ref Console.writeLine, inputs: { output: sending the report } }]
  status:
    conditions:
    - lastTransitionTime: "2026-12-31T17:32:53Z"
      message: the revision 4ab76450e4889e15 has completed
      observedGeneration: 1
      reason: Completed
      status: "True"
      type: Ready
    - lastTransitionTime: "2026-12-31T17:32:53Z"
      message: the manifests compile
      observedGeneration: 1
      reason: Succeeded
      status: "True"
      type: Validated
    - lastTransitionTime: "2026-12-31T17:32:53Z"
      message: every resource is initialized
      observedGeneration: 1
      reason: Succeeded
      status: "True"
      type: Initialized
    observedGeneration: 1
    readyRevision: 4ab76450e4889e15
    resources:
    - kind: Self.WriteLine
      location: telo.yaml:3
      name: Console.writeLine
      state: Completed
    revision: 4ab76450e4889e15
- apiVersion: telo.run/v1alpha1
  kind: TeloApplication
  metadata:
    annotations:
      telo.run/durable: shop/shop/a0a205e8-90f8-4cfe-9192-a6f2fd326900
      telo.run/has-files: v1/a67c10ce-1029-4212-95a4-4ee96d545ad8/shop
    creationTimestamp: "2026-12-31T17:32:52Z"
    finalizers:
    - telo.run/effects
    generation: 1
    managedFields:
    - apiVersion: telo.run/v1alpha1
      fieldsType: FieldsV1
      fieldsV1:
        f:spec:
          .: {}
          f:manifest: {}
      manager: kubectl-create
      operation: Update
      time: "2026-12-31T17:32:52Z"
    - apiVersion: telo.run/v1alpha1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:annotations:
            .: {}
            f:telo.run/durable: {}
            f:telo.run/has-files: {}
          f:finalizers:
            .: {}
            v:"telo.run/effects": {}
      manager: manager
      operation: Update
      time: "2026-12-31T17:32:53Z"
    - apiVersion: telo.run/v1alpha1
      fieldsType: FieldsV1
      fieldsV1:
        f:status:
          f:conditions:
            .: {}
            k:{"type":"Initialized"}:
              .: {}
              f:lastTransitionTime: {}
              f:message: {}
              f:observedGeneration: {}
              f:reason: {}
              f:status: {}
              f:type: {}
            k:{"type":"Ready"}:
              .: {}
              f:lastTransitionTime: {}
              f:message: {}
              f:observedGeneration: {}
              f:reason: {}
              f:status: {}
              f:type: {}
            k:{"type":"Validated"}:
              .: {}
              f:lastTransitionTime: {}
              f:message: {}
              f:observedGeneration: {}
              f:reason: {}
              f:status: {}
              f:type: {}
          f:effects: {}
          f:observedGeneration: {}
          f:ports: {}
          f:readyRevision: {}
          f:resources: {}
          f:revision: {}
      manager: manager
      operation: Update
      subresource: status
      time: "2026-12-31T17:32:53Z"
    name: shop
    namespace: shop
    resourceVersion: "235"
    uid: a0a205e8-90f8-4cfe-9192-a6f2fd326900
  spec:
    manifest: |
      kind: Telo.Application
      metadata: { name: Shop }
      imports:
        Console: builtin:console
        Effect: builtin:effect
        Http: builtin:http-server
        Kube: builtin:kube
        Sql: builtin:sql
        SQLite: builtin:sqlite
      ports: { http: { env: PORT, default: 8080 } }
      targets:
        - { invoke: !ref query, inputs: { sql: PRAGMA journal_mode = WAL } }
        - { invoke: !ref query, inputs: { sql: CREATE TABLE IF NOT EXISTS orders (item TEXT) } }
        - !ref server
      ---
      kind: Effect.Action
      metadata: { name: hook }
      inputs: { topic: orders }
      do: [{ name: say, invoke: !ref Console.writeLine, inputs: { output: "subscribing to ${{ inputs.topic }}" } }]
      outputs: { ticket: !cel uuidv4() }
      undo: [{ name: say, invoke: !ref Console.writeLine, inputs: { output: "cancelling ${{ outputs.ticket }}" } }]
      ---
      kind: Kube.Object
      metadata: { name: settings }
      object: { apiVersion: v1, kind: ConfigMap, metadata: { name: settings }, data: { ticket: !cel resources.hook.outputs.ticket } }
      ---
      kind: Kube.Object
      metadata: { name: login }
      object: { apiVersion: v1, kind: Secret, metadata: { name: login }, stringData: { user: clerk } }
      ---
      kind: SQLite.Connection
      metadata: { name: db }
      file: shop.db
      ---
      kind: Sql.Query
      metadata: { name: query }
      connection: !ref db
      ---
      kind: Http.Server
      metadata: { name: server }
      port: !cel ports.http
      mounts: [{ path: /, mount: !ref api }]
      ---
      kind: Http.Api
      metadata: { name: api }
      routes:
        - request: { method: GET, path: "/order/{item}" }
          handler: !ref query
          inputs: { sql: "INSERT INTO orders VALUES (?)", bindings: [!cel request.params.item] }
          returns: [{ status: 200, content: { text/plain: { body: !cel resources.hook.outputs.ticket } } }]
        - request: { method: GET, path: /orders }
          handler: !ref query
          inputs: { sql: SELECT item FROM orders ORDER BY rowid }
          returns: [{ status: 200, content: { application/json: { body: !cel "result.rows.map(row, row.item)" } } }]
  status:
    conditions:
    - lastTransitionTime: "2026-12-31T17:32:53Z"
      message: the revision a4dcfc0c4a41de4d is running
      observedGeneration: 1
      reason: Running
      status: "True"
      type: Ready
    - lastTransitionTime: "2026-12-31T17:32:53Z"
      message: the manifests compile
      observedGeneration: 1
      reason: Succeeded
      status: "True"
      type: Validated
    - lastTransitionTime: "2026-12-31T17:32:53Z"
      message: every resource is initialized
      observedGeneration: 1
      reason: Succeeded
      status: "True"
      type: Initialized
    effects:
    - description: Secret shop/login
      id: 728ef488cdd49e80b7a7f6eb
      resource: login
      state: Done
    - description: action hook
      id: 14336c78301c59906646b99e
      resource: hook
      state: Done
    - description: ConfigMap shop/settings
      id: 52c2dac3bb15cb46a403ee35
      resource: settings
      state: Done
    observedGeneration: 1
    ports:
    - address: 127.0.0.1:28090
      name: http
      port: 8080
    readyRevision: a4dcfc0c4a41de4d
    resources:
    - kind: Http.Server
      location: telo.yaml:39
      name: server
      state: Running
    - kind: Sql.Query
      location: telo.yaml:35
      name: query
      state: Completed
    - kind: Effect.Action
      location: telo.yaml:16
      name: hook
      state: Initialized
    - kind: Kube.Object
      location: telo.yaml:23
      name: settings
      state: Initialized
    - kind: Kube.Object
      location: telo.yaml:27
      name: login
      state: Initialized
    - kind: SQLite.Connection
      location: telo.yaml:31
      name: db
      state: Initialized
    - kind: Http.Api
      location: telo.yaml:44
      name: api
      state: Initialized
    revision: a4dcfc0c4a41de4d
- apiVersion: v1
  binaryData:
    8c504f89e468b6bf65d3444d8c3ddf46e6335f92a47a836c774941573e4f6de2: lIjrc9FioK1tYa/763GiajJPLWBK+CBq9F4K9JGuoG4C2QumbW+TJCtNE8uGVMM8XgIIASAAAAAAAAAAAAIAAAEAAgA=
    8c876b79bc0e0a1356d5888b9ab7646dc7d83a09dd674726b72f51d72be167b4: uardrOD6/IvJMm9/Zj+gLbeQhe1QwG/yH6rT1gnjM3EC7h0yfUr4CMS2jS2DsqaQWQMIASAAAAABBnByb21wdAEGcHJvbXB0AQIAAAMAAAABAQEAAgA=
    178f4ed25f403873e376247ca4185fa59182708ab3cc0b4b58080523b7255548: 5S5IbsqQ1leZkXIgsog0eVzk68S15dR+hRYc3nmM9M8CWjyTwbHX3ktJSi/kWIXXtgMIASAAAAABBm91dHB1dAEGb3V0cHV0AQIAAAMAAAABAQEAAgA=
    730b266d4485502dfa9cec6d292fdbb965d0e1af4a4dfa427223ec00dcf04bf7: oP8rtvMpHS70pa0qjphJTD70MCwLOjhA5Dn9x0w5hmsCViFebS5gJVe1cbCpX3AcrkkIASAAAAAADQdpbXBvcnRzB2luY2x1ZGUFZmlsZXMGYXNzZXRzBmxheWVycw5maWxlc0ludGVncml0eQhyZXF1aXJlcwlsaWZlY3ljbGUJdmFyaWFibGVzB3NlY3JldHMFcG9ydHMHbG9nZ2luZwd0YXJnZXRzDQIEBggKCwwNDhIWHDEAAEkAAAgBIAAAAAAAAAAAAwAAAAIBIEABEAAAAAEAAAUAAAABAUABEAAAAAEAAAcAAAABAUABEAAAAAEAAAkAAAABAQEAAQABAAEAAAEgBAAAAggGc2hhcmVkCAhpc29sYXRlZAgBIAAAAAAAAAAADwAACAEgAAAAAgNlbnYEdHlwZQIDZW52BHR5cGUCEBEAAAAAAAABAQQAAAYIBnN0cmluZwgHaW50ZWdlcggGbnVtYmVyCAdib29sZWFuCAZvYmplY3QIBWFycmF5CAEgAAAAAAAAAAATAAAIASAAAAACA2VudgR0eXBlAgNlbnYEdHlwZQIUFQAAAAAAAAEBBAAABggGc3RyaW5nCAdpbnRlZ2VyCAZudW1iZXIIB2Jvb2xlYW4IBm9iamVjdAgFYXJyYXkIASAAAAAAAAAAABcAAAgBIAAAAAEDZW52AwNlbnYIcHJvdG9jb2wHZGVmYXVsdAMYGRoAABsAAAABAQQAAAIIA3RjcAgDdWRwIQECAAIDAQP//wMAAAAAAQACAIABAAABHQAAAAAAAAgBIAAAAAAFBWxldmVsCmF0dHJpYnV0ZXMFc2lua3MGcmVkYWN0CHNhbXBsaW5nBR4gISMpAAAwAACAAQABAR8AAAAAAAAEAAAGCAV0cmFjZQgFZGVidWcIBGluZm8IBHdhcm4IBWVycm9yCAVmYXRhbAABIEABEAAAAAEAACIAAAABIAgBIAAAAAADBXBhdGhzBmNlbnNvcgZyZW1vdmUDJCYnAAAoAABAARAAAAABAAAlAAAAAQEAAQEAAQgBAAIACAEgAAAAAAQFZmlyc3QKdGhlcmVhZnRlcgR0aWNrDHNhbXBsZUVycm9ycwQqKywuAAAvAAAhAQIAAgMAAAAAAAAhAQIAAgMAAAAAAACAAQABAS0AAAAAAAAQAQEBIF5ccypcZCsoXC5cZCspP1xzKihtc3xzfG18aClccyokAAAAAAEIAQACAAEAAgBAARAAAAABAAAyAACAAQAAAAIzNwAAAAAACAEgAAAAAQNyZWYCA3JlZgR3aGVuAjQ1AAA2AAABAAEAAAIIAQEAAgCAAQAAATgAAAAAAAAIASAAAAABBmludm9rZQYEbmFtZQZpbnZva2UGaW5wdXRzBHdoZW4HdGltZW91dAVyZXRyeQY5Ojs8PT4AAEgAAAABAQABIAABIAACCAEhAQIAAgMBAAAAAAAIASAAAAAABwhhdHRlbXB0cwxpbml0aWFsRGVsYXkGZmFjdG9yCG1heERlbGF5BmppdHRlcgVkZWxheQxub25SZXRyeWFibGUHP0BBQkNERQAARwAAIQECAAIDAAAAAAAAIQECAAIDAAAAAAAAIQEGAAYDAQAAAAAAIQECAAIDAAAAAAAABAAAAggEbm9uZQgEZnVsbBABAQEgXlswLTldKyhcLlswLTldKyk/XHMqKG1zfHN8bXxoKSQAAABAARAAAAABAABGAAAAAQEBAAIAAQACAAEAAgA=
    a053a1bfde6998214160b349670ea574fa2afb44d425e4e4f9a45893e2ea411a: KoDxM7R+eWq2DvxDWII6nGLmfK8syvKT9p6iucpNCtgCWMmJnYogHy21EIKBSsaPWh4IASAAAAABBnNvdXJjZQYGc291cmNlCWludGVncml0eQl2YXJpYWJsZXMHc2VjcmV0cwdydW50aW1lB2xvZ2dpbmcGAgMEBQYIAAAeAAAAAQEAAQEAASAAASBAAgEQAAAAAQAABwAAAAEBgAEAAAEJAAAdAAAACAEgAAAAAAUFbGV2ZWwKYXR0cmlidXRlcwVzaW5rcwZyZWRhY3QIc2FtcGxpbmcFCgwNDxUAABwAAIABAAEBCwAAAAAAAAQAAAYIBXRyYWNlCAVkZWJ1ZwgEaW5mbwgEd2FybggFZXJyb3IIBWZhdGFsAAEgQAEQAAAAAQAADgAAAAEgCAEgAAAAAAMFcGF0aHMGY2Vuc29yBnJlbW92ZQMQEhMAABQAAEABEAAAAAEAABEAAAABAQABAQABCAEAAgAIASAAAAAABAVmaXJzdAp0aGVyZWFmdGVyBHRpY2sMc2FtcGxlRXJyb3JzBBYXGBoAABsAACEBAgACAwAAAAAAACEBAgACAwAAAAAAAIABAAEBGQAAAAAAABABAQEgXlxzKlxkKyhcLlxkKyk/XHMqKG1zfHN8bXxoKVxzKiQAAAAAAQgBAAIAAQACAAgAAAAAAQVzaW5rcwAAAAAAAAABAAIA
  kind: ConfigMap
  metadata:
    creationTimestamp: "2026-12-31T17:32:52Z"
    labels:
      telo.run/generated-for: report
    managedFields:
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:binaryData:
          .: {}
          f:8c504f89e468b6bf65d3444d8c3ddf46e6335f92a47a836c774941573e4f6de2: {}
          f:8c876b79bc0e0a1356d5888b9ab7646dc7d83a09dd674726b72f51d72be167b4: {}
          f:178f4ed25f403873e376247ca4185fa59182708ab3cc0b4b58080523b7255548: {}
          f:730b266d4485502dfa9cec6d292fdbb965d0e1af4a4dfa427223ec00dcf04bf7: {}
          f:a053a1bfde6998214160b349670ea574fa2afb44d425e4e4f9a45893e2ea411a: {}
        f:metadata:
          f:labels:
            .: {}
            f:telo.run/generated-for: {}
          f:ownerReferences:
            .: {}
            k:{"uid":"b206f692-2f1e-43e5-ac1a-c866681ace78"}: {}
      manager: manager
      operation: Update
      time: "2026-12-31T17:32:52Z"
    name: report-validators
    namespace: shop
    ownerReferences:
    - apiVersion: telo.run/v1alpha1
      blockOwnerDeletion: true
      controller: true
      kind: TeloApplication
      name: report
      uid: b206f692-2f1e-43e5-ac1a-c866681ace78
    resourceVersion: "216"
    uid: 906687f8-63de-49fe-b12b-4e97ef16a727
- apiVersion: v1
  data:
    ticket: fd9f5abb-8e21-4d42-bcf7-2ea64da22b7a
  kind: ConfigMap
  metadata:
    annotations:
      telo.run/owner: shop/shop
    creationTimestamp: "2026-12-31T17:32:53Z"
    managedFields:
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:data:
          f:ticket: {}
        f:metadata:
          f:annotations:
            f:telo.run/owner: {}
      manager: telo
      operation: Apply
      time: "2026-12-31T17:32:53Z"
    name: settings
    namespace: shop
    resourceVersion: "232"
    uid: 0242b4a4-4480-43ca-ba16-141274955fe4
- apiVersion: v1
  binaryData:
    8c504f89e468b6bf65d3444d8c3ddf46e6335f92a47a836c774941573e4f6de2: lIjrc9FioK1tYa/763GiajJPLWBK+CBq9F4K9JGuoG4C2QumbW+TJCtNE8uGVMM8XgIIASAAAAAAAAAAAAIAAAEAAgA=
    8c876b79bc0e0a1356d5888b9ab7646dc7d83a09dd674726b72f51d72be167b4: uardrOD6/IvJMm9/Zj+gLbeQhe1QwG/yH6rT1gnjM3EC7h0yfUr4CMS2jS2DsqaQWQMIASAAAAABBnByb21wdAEGcHJvbXB0AQIAAAMAAAABAQEAAgA=
    9c10c75b83430e1a9c4f04d73f76d0bd905814f30989d1f86fbae59c4d76a7ee: P0Dp+cpsZdNyR2H3EbzY4ld03Ys6nCg6xaMwftcaURsCfDuvLeEEceaGQJYbfvdsWWMIASABAAACBHBvcnQGbW91bnRzCgRob3N0BHBvcnQHYmFzZVVybBV0cnVzdEZvcndhcmRlZEhlYWRlcnMKdHJ1c3RQcm94eQdvcGVuYXBpBm1vdW50cxJjb250ZW50VHlwZVBhcnNlcnMEY29ycw9ub3RGb3VuZEhhbmRsZXIKAgMEBQYHCxQbOAAAAAAAAgEBAQgHMC4wLjAuMCEBAgACAwED//8DAAAAAAABAQIBCAEBAQIIAgACCAEgAAAAAQRpbmZvAQRpbmZvAQgAAAAAAAgBIAAAAAIFdGl0bGUHdmVyc2lvbgIFdGl0bGUHdmVyc2lvbgIJCgAAAAAAAAEBAAEBQAEQAAAAAQAADAAACAEgAQAAAQVtb3VudAQEcGF0aAVtb3VudAR3aGVuB2xvZ2dpbmcEDQ4PEAAAEwAAAAEBAAACAQgBAggBIAAAAAABBWxldmVsAREAABIAAAQBAQAGCAV0cmFjZQgFZGVidWcIBGluZm8IBHdhcm4IBWVycm9yCAVmYXRhbAEAAgABAAIAQAEQAAAAAQAAFQAAiAEBIAAAAAAWAAAAAAAAAQtjb250ZW50VHlwZQMLY29udGVudFR5cGUGcGFyc2VyBnN0cmVhbQMXGBkAABoAAAgAAAAAAgZwYXJzZXIGc3RyZWFtAAAAAAAAAAABAQAAAAEIAQACAAgBIAAAAAAMBm9yaWdpbgdtZXRob2RzDmFsbG93ZWRIZWFkZXJzDmV4cG9zZWRIZWFkZXJzC2NyZWRlbnRpYWxzBm1heEFnZQxjYWNoZUNvbnRyb2wRcHJlZmxpZ2h0Q29udGludWUUb3B0aW9uc1N1Y2Nlc3NTdGF0dXMJcHJlZmxpZ2h0D3N0cmljdFByZWZsaWdodBBoaWRlT3B0aW9uc1JvdXRlDBwhJSktLi8yMzQ1NgAANwAAgAEAAAAAAx0eHwAAAAAAAQEAAQhAARAAAAABAAAgAAAAAQGAAQAAAAACIiMAAAAAAAEBQAEQAAAAAQAAJAAAAAEBgAEAAAAAAiYnAAAAAAABAUABEAAAAAEAACgAAAABAYABAAAAAAIqKwAAAAAAAQFAARAAAAABAAAsAAAAAQEAAQgBAQIAAoABAAAAAAIwMQAAAAABAQIAAgABAQABCAEBAgACAAEIAAEIAAEIAQACAAgBIAAAAAAEBmludm9rZQZpbnB1dHMHcmV0dXJucwdjYXRjaGVzBDk6PFYAAAAAAAAACAEgAAAAAAAAAAA7AAABAAEAgAEAAAE9AAAAAAAAQAEQAAAAAQAAPgAAiAEBIAAAAAI/RAAAAAAAAAABBnN0YXR1cwUGc3RhdHVzBHdoZW4EbW9kZQdoZWFkZXJzB2NvbnRlbnQFSUpLTE4AAAAAAAgAAAAAAAIEbW9kZQdjb250ZW50AkBBAAAAAAAEAAEIBmJ1ZmZlcgAIASAAAAAAAAAAAEIAAIABASAAAAAAQwAAAAgAAAAAAQdlbmNvZGVyAAAAAAAAAAgAAAAAAgRtb2RlB2NvbnRlbnQCBG1vZGUHY29udGVudAJFRgAAAAAABAABCAZzdHJlYW0ACAEgAAEAAAAAAABHAACIAQEgAAAAAEgAAAAAAAABB2VuY29kZXIAAAAAAAAACAAAAAABBGJvZHkAAAAAAAAAIQECAAIDZAPXBAAAAAAAAQgEAQEAAggGYnVmZmVyCAZzdHJlYW0IASAAAAAAAAAAAE0AAAABAQgBIAAAAAAAAAAATwAACAEgAAAAAAQEYm9keQZzY2hlbWEHZW5jb2RlcgdoZWFkZXJzBFBRUlMAAFUAAAAAAAEgAAAIASAAAAAAAAAAAFQAAAABAQEAAgCAAQAAAVcAAAAAAABAARAAAAABAABYAAAIASAAAAABBnN0YXR1cwQGc3RhdHVzBHdoZW4HaGVhZGVycwdjb250ZW50BFlaW10AAAAAACEBAgACA2QD1wQAAAAAAAEICAEgAAAAAAAAAABcAAAAAQEIASAAAAAAAAAAAF4AAAgBIAAAAAADBGJvZHkGc2NoZW1hB2hlYWRlcnMDX2BhAABjAAAAAAABIAgBIAAAAAAAAAAAYgAAAAEBAQACAA==
    178f4ed25f403873e376247ca4185fa59182708ab3cc0b4b58080523b7255548: 5S5IbsqQ1leZkXIgsog0eVzk68S15dR+hRYc3nmM9M8CWjyTwbHX3ktJSi/kWIXXtgMIASAAAAABBm91dHB1dAEGb3V0cHV0AQIAAAMAAAABAQEAAgA=
    730b266d4485502dfa9cec6d292fdbb965d0e1af4a4dfa427223ec00dcf04bf7: oP8rtvMpHS70pa0qjphJTD70MCwLOjhA5Dn9x0w5hmsCViFebS5gJVe1cbCpX3AcrkkIASAAAAAADQdpbXBvcnRzB2luY2x1ZGUFZmlsZXMGYXNzZXRzBmxheWVycw5maWxlc0ludGVncml0eQhyZXF1aXJlcwlsaWZlY3ljbGUJdmFyaWFibGVzB3NlY3JldHMFcG9ydHMHbG9nZ2luZwd0YXJnZXRzDQIEBggKCwwNDhIWHDEAAEkAAAgBIAAAAAAAAAAAAwAAAAIBIEABEAAAAAEAAAUAAAABAUABEAAAAAEAAAcAAAABAUABEAAAAAEAAAkAAAABAQEAAQABAAEAAAEgBAAAAggGc2hhcmVkCAhpc29sYXRlZAgBIAAAAAAAAAAADwAACAEgAAAAAgNlbnYEdHlwZQIDZW52BHR5cGUCEBEAAAAAAAABAQQAAAYIBnN0cmluZwgHaW50ZWdlcggGbnVtYmVyCAdib29sZWFuCAZvYmplY3QIBWFycmF5CAEgAAAAAAAAAAATAAAIASAAAAACA2VudgR0eXBlAgNlbnYEdHlwZQIUFQAAAAAAAAEBBAAABggGc3RyaW5nCAdpbnRlZ2VyCAZudW1iZXIIB2Jvb2xlYW4IBm9iamVjdAgFYXJyYXkIASAAAAAAAAAAABcAAAgBIAAAAAEDZW52AwNlbnYIcHJvdG9jb2wHZGVmYXVsdAMYGRoAABsAAAABAQQAAAIIA3RjcAgDdWRwIQECAAIDAQP//wMAAAAAAQACAIABAAABHQAAAAAAAAgBIAAAAAAFBWxldmVsCmF0dHJpYnV0ZXMFc2lua3MGcmVkYWN0CHNhbXBsaW5nBR4gISMpAAAwAACAAQABAR8AAAAAAAAEAAAGCAV0cmFjZQgFZGVidWcIBGluZm8IBHdhcm4IBWVycm9yCAVmYXRhbAABIEABEAAAAAEAACIAAAABIAgBIAAAAAADBXBhdGhzBmNlbnNvcgZyZW1vdmUDJCYnAAAoAABAARAAAAABAAAlAAAAAQEAAQEAAQgBAAIACAEgAAAAAAQFZmlyc3QKdGhlcmVhZnRlcgR0aWNrDHNhbXBsZUVycm9ycwQqKywuAAAvAAAhAQIAAgMAAAAAAAAhAQIAAgMAAAAAAACAAQABAS0AAAAAAAAQAQEBIF5ccypcZCsoXC5cZCspP1xzKihtc3xzfG18aClccyokAAAAAAEIAQACAAEAAgBAARAAAAABAAAyAACAAQAAAAIzNwAAAAAACAEgAAAAAQNyZWYCA3JlZgR3aGVuAjQ1AAA2AAABAAEAAAIIAQEAAgCAAQAAATgAAAAAAAAIASAAAAABBmludm9rZQYEbmFtZQZpbnZva2UGaW5wdXRzBHdoZW4HdGltZW91dAVyZXRyeQY5Ojs8PT4AAEgAAAABAQABIAABIAACCAEhAQIAAgMBAAAAAAAIASAAAAAABwhhdHRlbXB0cwxpbml0aWFsRGVsYXkGZmFjdG9yCG1heERlbGF5BmppdHRlcgVkZWxheQxub25SZXRyeWFibGUHP0BBQkNERQAARwAAIQECAAIDAAAAAAAAIQECAAIDAAAAAAAAIQEGAAYDAQAAAAAAIQECAAIDAAAAAAAABAAAAggEbm9uZQgEZnVsbBABAQEgXlswLTldKyhcLlswLTldKyk/XHMqKG1zfHN8bXxoKSQAAABAARAAAAABAABGAAAAAQEBAAIAAQACAAEAAgA=
    764d635116af27afc2702816e768f4e29899e725ef002fb11fb338e8b0080bda: 5De3LFXhQwKGatd4VHraA+sAyK2BvrC746zfK1F/IxUCZM8WVAFkvGSkLqgiMYLbvgIIASAAAAAAAQRmaWxlAQIAAAAAAAABAQ==
    4946510b52d6246197cd78b669859631a1181e7fe9f62338d54648cbcd8bdc6e: gCYGn3hXWNz34TEaxLIphH3uZVY9e2cak56LwEj9ltACmGOvCw4dNOlAXqnIVq9CgAoIASABAAABBm9iamVjdAQGb2JqZWN0CXJlYWR5V2hlbgZyZXRhaW4FYWRvcHQEAgcICQAACgAACAEgAAAAAwphcGlWZXJzaW9uBGtpbmQIbWV0YWRhdGEDCmFwaVZlcnNpb24Ea2luZAhtZXRhZGF0YQMDBAUAAAAAAAABAQABAQgBIAAAAAEEbmFtZQEEbmFtZQEGAAAAAAAQAQEAAQAAAAEIAgEIAQECAQgBAQEAAgA=
    a053a1bfde6998214160b349670ea574fa2afb44d425e4e4f9a45893e2ea411a: KoDxM7R+eWq2DvxDWII6nGLmfK8syvKT9p6iucpNCtgCWMmJnYogHy21EIKBSsaPWh4IASAAAAABBnNvdXJjZQYGc291cmNlCWludGVncml0eQl2YXJpYWJsZXMHc2VjcmV0cwdydW50aW1lB2xvZ2dpbmcGAgMEBQYIAAAeAAAAAQEAAQEAASAAASBAAgEQAAAAAQAABwAAAAEBgAEAAAEJAAAdAAAACAEgAAAAAAUFbGV2ZWwKYXR0cmlidXRlcwVzaW5rcwZyZWRhY3QIc2FtcGxpbmcFCgwNDxUAABwAAIABAAEBCwAAAAAAAAQAAAYIBXRyYWNlCAVkZWJ1ZwgEaW5mbwgEd2FybggFZXJyb3IIBWZhdGFsAAEgQAEQAAAAAQAADgAAAAEgCAEgAAAAAAMFcGF0aHMGY2Vuc29yBnJlbW92ZQMQEhMAABQAAEABEAAAAAEAABEAAAABAQABAQABCAEAAgAIASAAAAAABAVmaXJzdAp0aGVyZWFmdGVyBHRpY2sMc2FtcGxlRXJyb3JzBBYXGBoAABsAACEBAgACAwAAAAAAACEBAgACAwAAAAAAAIABAAEBGQAAAAAAABABAQEgXlxzKlxkKyhcLlxkKyk/XHMqKG1zfHN8bXxoKVxzKiQAAAAAAQgBAAIAAQACAAgAAAAAAQVzaW5rcwAAAAAAAAABAAIA
    d6f7b8cfd53fb7cb64e3ef8ab0942978d860224625f3f86724052e85e247a0ea: dc1U+H7NN1sxEzAFjkFisERS+dthcv7N/QH23Rul2+ACHlfC3OnHotcXlr3G5on2JEIIASAAAAABBnJvdXRlcwEGcm91dGVzAQIAAAAAAEABEAAAAAEAAAMAAAgBIAAAAAIHcmVxdWVzdAdyZXR1cm5zCQtvcGVyYXRpb25JZAdzdW1tYXJ5C2Rlc2NyaXB0aW9uBHRhZ3MHcmVxdWVzdAZpbnB1dHMHaGFuZGxlcgdyZXR1cm5zB2NhdGNoZXMJBAUGBwkXGRo0AABCAAAAAQEAAQEAAQFAARAAAAABAAAIAAAAAQGAAQAAAQoAAAAAAAAIASAAAAACBHBhdGgGbWV0aG9kBgRwYXRoBm1ldGhvZAVxdWVyeQRib2R5B2hlYWRlcnMGc2NoZW1hBgsMDQ4PEQAAAAAAAAEBBAEBAAcIA0dFVAgEUE9TVAgDUFVUCAZERUxFVEUIBVBBVENICARIRUFECAdPUFRJT05TAAEgAAEgCAEgAAAAAAAAAAAQAAAAAQEIASAAAAAABAZwYXJhbXMFcXVlcnkEYm9keQdoZWFkZXJzBBITFBUAABYAAAABIAABIAABIAABIAEAAgAIASAAAAAAAAAAABgAAAEAAQAAAEABEAAAAAEAABsAAIgBASAAAAACHCEAAAAAAAAAAQZzdGF0dXMFBnN0YXR1cwR3aGVuBG1vZGUHaGVhZGVycwdjb250ZW50BSYnKCkrAAAzAAAIAAAAAAACBG1vZGUHY29udGVudAIdHgAAAAAABAABCAZidWZmZXIACAEgAAAAAAAAAAAfAACAAQEgAAAAACAAAAAIAAAAAAEHZW5jb2RlcgAAAAAAAAAIAAAAAAIEbW9kZQdjb250ZW50AgRtb2RlB2NvbnRlbnQCIiMAAAAAAAQAAQgGc3RyZWFtAAgBIAABAAAAAAAAJAAAiAEBIAAAAAAlAAAAAAAAAQdlbmNvZGVyAAAAAAAAAAgAAAAAAQRib2R5AAAAAAAAACEBAgACA2QD1wQAAAAAAAEIBAEBAAIIBmJ1ZmZlcggGc3RyZWFtCAEgAAAAAAAAAAAqAAAAAQEIASAAAAAAAAAAACwAAAgBIAAAAAAEBGJvZHkGc2NoZW1hB2VuY29kZXIHaGVhZGVycwQtLi8wAAAyAAAAAAABIAAACAEgAAAAAAAAAAAxAAAAAQEBAAIAAQACAEABEAAAAAEAADUAAAgBIAAAAAEGc3RhdHVzBAZzdGF0dXMEd2hlbgdoZWFkZXJzB2NvbnRlbnQENjc4OgAAQQAAIQECAAIDZAPXBAAAAAAAAQgIASAAAAAAAAAAADkAAAABAQgBIAAAAAAAAAAAOwAACAEgAAAAAAMEYm9keQZzY2hlbWEHaGVhZGVycwM8PT4AAEAAAAAAAAEgCAEgAAAAAAAAAAA/AAAAAQEBAAIAAQACAAEAAgA=
    d935cdeabf8522ac6a6c273c78df89fc77e3d79fc8a247f2c7df47117358bd97: jVTvPFRA14hWrsacBIpHozNEltM9ggr0nMqdM5WIRpkClN/7cVzTiXwGirOu7ZxL9gYIASAAAAAAAwpjb25uZWN0aW9uC3RyYW5zYWN0aW9uBmlucHV0cwMCAwQAAAAAAAAAAAAIASAAAAABA3NxbAIDc3FsCGJpbmRpbmdzAgUGAAAAAAAAAQEAARA=
    d27617dd9b99f9ce8ad5b51a3bcc62d588faf516cdf24e077ca5ef393a6cdc24: S7J+Ntu4kwFyqQ0xJKDZYDAtg7KLhu+hZs7tRum4opMCBOQc5oCSkqKN9LzYmlrxjAEhAQIAAgMBA///AwAAAAA=
    e8cb0e760f8321a449c60950008a43dbba154219111fd2ce49ffa9715dd9e28f: R12B82iW0a0COrc9aIJeEQt/VleJb5iiFi3Z0fZ9w1ECyl7sQC7NIaI6Ow+tTyEVZ0EIASAAAAACAmRvBHVuZG8FA2tleQZpbnB1dHMCZG8Hb3V0cHV0cwR1bmRvBQIDBD4/AABBAAAQAQEAAQAAAAEgQAEQAAAAAQAABQAAgAEAAAEGAAAAAAAAiAEBIAAAAAcHGSQoLzY7AAAAAAAAAAEEbmFtZQEEbmFtZQE9AAAAAACAAQABAQgAAAAAAAAIASAAAAABBmludm9rZQYEbmFtZQZpbnZva2UGaW5wdXRzBHdoZW4HdGltZW91dAVyZXRyeQYJCgsMDQ4AABgAAAABAQABIAABIAACCAEhAQIAAgMBAAAAAAAIASAAAAAABwhhdHRlbXB0cwxpbml0aWFsRGVsYXkGZmFjdG9yCG1heERlbGF5BmppdHRlcgVkZWxheQxub25SZXRyeWFibGUHDxAREhMUFQAAFwAAIQECAAIDAAAAAAAAIQECAAIDAAAAAAAAIQEGAAYDAQAAAAAAIQECAAIDAAAAAAAABAAAAggEbm9uZQgEZnVsbBABAQEgXlswLTldKyhcLlswLTldKyk/XHMqKG1zfHN8bXxoKSQAAABAARAAAAABAAAWAAAAAQEBAAIAAQACAAgAAAAAAgJpZgR0aGVuBAJpZgR0aGVuBGVsc2UGZWxzZWlmBBobHR8AAAAAAAABCEABEAAAAAEAABwAAIABAAABBgAAAAAAAEABEAAAAAEAAB4AAIABAAABBgAAAAAAAEABEAAAAAEAACAAAAgBIAAAAAICaWYEdGhlbgICaWYEdGhlbgIhIgAAAAAAAAEIQAEQAAAAAQAAIwAAgAEAAAEGAAAAAAAACAAAAAACBXdoaWxlAmRvAgV3aGlsZQJkbwIlJgAAAAAAAAEIQAEQAAAAAQAAJwAAgAEAAAEGAAAAAAAACAAAAAACBnN3aXRjaAVjYXNlcwMGc3dpdGNoBWNhc2VzB2RlZmF1bHQDKSotAAAAAAAAAQEIASAAAAAAAAAAACsAAEABEAAAAAEAACwAAIABAAABBgAAAAAAAEABEAAAAAEAAC4AAIABAAABBgAAAAAAAAgAAAAAAQN0cnkDA3RyeQVjYXRjaAdmaW5hbGx5AzAyNAAAAAAAQAEQAAAAAQAAMQAAgAEAAAEGAAAAAAAAQAEQAAAAAQAAMwAAgAEAAAEGAAAAAAAAQAEQAAAAAQAANQAAgAEAAAEGAAAAAAAACAAAAAABBXRocm93AQV0aHJvdwE3AAAAAAAIASAAAAABBGNvZGUDBGNvZGUHbWVzc2FnZQRkYXRhAzg5OgAAAAAAAAEBAAEBAQABAAgAAAAAAQV2YWx1ZQEFdmFsdWUBPAAAAAAAAQABAAABAQABIEABEAAAAAEAAEAAAIABAAABBgAAAAAAAAEAAgA=
  kind: ConfigMap
  metadata:
    creationTimestamp: "2026-12-31T17:32:53Z"
    labels:
      telo.run/generated-for: shop
    managedFields:
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:binaryData:
          .: {}
          f:8c504f89e468b6bf65d3444d8c3ddf46e6335f92a47a836c774941573e4f6de2: {}
          f:8c876b79bc0e0a1356d5888b9ab7646dc7d83a09dd674726b72f51d72be167b4: {}
          f:9c10c75b83430e1a9c4f04d73f76d0bd905814f30989d1f86fbae59c4d76a7ee: {}
          f:178f4ed25f403873e376247ca4185fa59182708ab3cc0b4b58080523b7255548: {}
          f:730b266d4485502dfa9cec6d292fdbb965d0e1af4a4dfa427223ec00dcf04bf7: {}
          f:764d635116af27afc2702816e768f4e29899e725ef002fb11fb338e8b0080bda: {}
          f:4946510b52d6246197cd78b669859631a1181e7fe9f62338d54648cbcd8bdc6e: {}
          f:a053a1bfde6998214160b349670ea574fa2afb44d425e4e4f9a45893e2ea411a: {}
          f:d6f7b8cfd53fb7cb64e3ef8ab0942978d860224625f3f86724052e85e247a0ea: {}
          f:d935cdeabf8522ac6a6c273c78df89fc77e3d79fc8a247f2c7df47117358bd97: {}
          f:d27617dd9b99f9ce8ad5b51a3bcc62d588faf516cdf24e077ca5ef393a6cdc24: {}
          f:e8cb0e760f8321a449c60950008a43dbba154219111fd2ce49ffa9715dd9e28f: {}
        f:metadata:
          f:labels:
            .: {}
            f:telo.run/generated-for: {}
          f:ownerReferences:
            .: {}
            k:{"uid":"a0a205e8-90f8-4cfe-9192-a6f2fd326900"}: {}
      manager: manager
      operation: Update
      time: "2026-12-31T17:32:53Z"
    name: shop-validators
    namespace: shop
    ownerReferences:
    - apiVersion: telo.run/v1alpha1
      blockOwnerDeletion: true
      controller: true
      kind: TeloApplication
      name: shop
      uid: a0a205e8-90f8-4cfe-9192-a6f2fd326900
    resourceVersion: "220"
    uid: 01765403-b0a4-4dd0-834f-51096eff3438
- apiVersion: v1
  data:
    user: Y2xlcms=
  kind: Secret
  metadata:
    annotations:
      telo.run/owner: shop/shop
    creationTimestamp: "2026-12-31T17:32:53Z"
    managedFields:
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:data:
          f:user: {}
        f:metadata:
          f:annotations:
            f:telo.run/owner: {}
      manager: telo
      operation: Apply
      time: "2026-12-31T17:32:53Z"
    name: login
    namespace: shop
    resourceVersion: "225"
    uid: 6265bca7-ea08-4264-a2fa-264c7c87977f
  type: Opaque
kind: List
metadata:
  resourceVersion: ""
---
apiVersion: v1
items:
- apiVersion: v1
  data:
    head.json: eyJob2xkZXIiOiJRN1YyVVI3MlNLTU9JSFlMWE5QWlJWVUtOUCIsInVpZCI6ImIyMDZmNjkyLTJmMWUtNDNlNS1hYzFhLWM4NjY2ODFhY2U3OCIsIm1hcmsiOiJzaG9wL3JlcG9ydC9iMjA2ZjY5Mi0yZjFlLTQzZTUtYWMxYS1jODY2NjgxYWNlNzgiLCJyZWFkeSI6IjRhYjc2NDUwZTQ4ODllMTUiLCJyZWFkeUlzSm9iIjp0cnVlLCJqb2IiOnsic3BlYyI6Ijg2MGFlYTJiNDU2OTEzMTkiLCJyZXNvdXJjZXMiOlt7Im5hbWUiOiJDb25zb2xlLndyaXRlTGluZSIsImtpbmQiOiJTZWxmLldyaXRlTGluZSIsInN0YXRlIjoiQ29tcGxldGVkIiwibG9jYXRpb24iOiJ0ZWxvLnlhbWw6MyJ9XX19
    version: MQ==
  kind: Secret
  metadata:
    creationTimestamp: "2026-12-31T17:32:52Z"
    labels:
      telo.run/ledger-name: report
      telo.run/ledger-namespace: shop
    managedFields:
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:data:
          .: {}
          f:head.json: {}
          f:version: {}
        f:metadata:
          f:labels:
            .: {}
            f:telo.run/ledger-name: {}
            f:telo.run/ledger-namespace: {}
        f:type: {}
      manager: manager
      operation: Update
      time: "2026-12-31T17:32:53Z"
    name: ledger-report-1d7479ffb5cd35e0998d
    namespace: telo-system
    resourceVersion: "219"
    uid: ea21d2c1-4256-48a4-a80f-d849b07a7270
  type: telo.run/ledger
- apiVersion: v1
  data:
    revision.tar.gz: H4sIAAAAAAAA/+yTwU7DMAyGd+5TmJynkXRtt+U2ceWEuCEOWesNszapEndomvruqBtMYkhwQGMC9bvYct38cazf44YCOTt6Ds4OzoOUUmZS7qP8HKVK4mO+rys1iccDkGe6zweawMYP5I+1Tof7I+wEFUKLxCwmWZJKTKbTGapUDEWoMRdaTDNp0MSLJM1maqxmYijQst8KLRhLN9qaquy60W8ox3meu8ay0KLApWlKFu2lJ+z5iiWVGK6PmzyLxnf+j9PsxP+xGqve/7/Bmmyh4b7b/7yuS8oNk7NRhWwKw0bDDqypUMMd1s4ztBFVXRK6LzfOBleihkVDJZPV+aEAbcTGr7DretgB2Y1bo4Yrj8v3f0YvnhhvyeIQyNbN4UDXcN2whoC2ILsCfkLwb8LQPkaXfq2enp6e/8NrAAAA//8lbwgtAAwAAA==
    version: MQ==
  kind: Secret
  metadata:
    creationTimestamp: "2026-12-31T17:32:53Z"
    labels:
      telo.run/ledger-name: report
      telo.run/ledger-namespace: shop
    managedFields:
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:data:
          .: {}
          f:revision.tar.gz: {}
          f:version: {}
        f:metadata:
          f:labels:
            .: {}
            f:telo.run/ledger-name: {}
            f:telo.run/ledger-namespace: {}
        f:type: {}
      manager: manager
      operation: Update
      time: "2026-12-31T17:32:53Z"
    name: ledger-report-1d7479ffb5cd35e0998d.4ab76450e4889e15
    namespace: telo-system
    resourceVersion: "218"
    uid: 39b5756f-79f2-4fe2-8b32-b5c20f398022
  type: telo.run/ledger
- apiVersion: v1
  data:
    head.json: eyJob2xkZXIiOiJRN1YyVVI3MlNLTU9JSFlMWE5QWlJWVUtOUCIsInVpZCI6ImEwYTIwNWU4LTkwZjgtNGNmZS05MTkyLWE2ZjJmZDMyNjkwMCIsIm1hcmsiOiJzaG9wL3Nob3AvYTBhMjA1ZTgtOTBmOC00Y2ZlLTkxOTItYTZmMmZkMzI2OTAwIiwicmVhZHkiOiJhNGRjZmMwYzRhNDFkZTRkIiwiZWZmZWN0cyI6W3siaWQiOiI3MjhlZjQ4OGNkZDQ5ZTgwYjdhN2Y2ZWIiLCJzdGF0ZSI6IkRvbmUiLCJyZXNvdXJjZSI6ImxvZ2luIiwiZGVzY3JpcHRpb24iOiJTZWNyZXQgc2hvcC9sb2dpbiIsInJldmlzaW9uIjoiYTRkY2ZjMGM0YTQxZGU0ZCIsImFkZHJlc3MiOiI4Iiwic2VydmljZUFjY291bnQiOiJkZWZhdWx0Iiwib2JqZWN0Ijp7ImFwaVZlcnNpb24iOiJ2MSIsImtpbmQiOiJTZWNyZXQiLCJuYW1lc3BhY2UiOiJzaG9wIiwibmFtZSI6ImxvZ2luIiwidWlkIjoiNjI2NWJjYTctZWEwOC00MjY0LWEyZmEtMjY0YzdjODc5NzdmIiwiZGlnZXN0IjoiN2Y5OGI2ZGFjNmM4Y2M4M2NkNTAzMjVjIiwiZmllbGRzIjoiMWQwMWQwYmIwN2NkN2RjOGE5NWEwNWU5In19LHsiaWQiOiIxNDMzNmM3ODMwMWM1OTkwNjY0NmI5OWUiLCJzdGF0ZSI6IkRvbmUiLCJyZXNvdXJjZSI6Imhvb2siLCJkZXNjcmlwdGlvbiI6ImFjdGlvbiBob29rIiwicmV2aXNpb24iOiJhNGRjZmMwYzRhNDFkZTRkIiwiYWRkcmVzcyI6IjYiLCJzZXJ2aWNlQWNjb3VudCI6ImRlZmF1bHQiLCJzdGVwcyI6eyJpbnB1dHMiOnsidG9waWMiOiJvcmRlcnMifSwib3V0cHV0cyI6eyJ0aWNrZXQiOiJmZDlmNWFiYi04ZTIxLTRkNDItYmNmNy0yZWE2NGRhMjJiN2EifX19LHsiaWQiOiI1MmMyZGFjM2JiMTVjYjQ2YTQwM2VlMzUiLCJzdGF0ZSI6IkRvbmUiLCJyZXNvdXJjZSI6InNldHRpbmdzIiwiZGVzY3JpcHRpb24iOiJDb25maWdNYXAgc2hvcC9zZXR0aW5ncyIsIm5lZWRzIjpbIjE0MzM2Yzc4MzAxYzU5OTA2NjQ2Yjk5ZSJdLCJyZXZpc2lvbiI6ImE0ZGNmYzBjNGE0MWRlNGQiLCJhZGRyZXNzIjoiNyIsInNlcnZpY2VBY2NvdW50IjoiZGVmYXVsdCIsIm9iamVjdCI6eyJhcGlWZXJzaW9uIjoidjEiLCJraW5kIjoiQ29uZmlnTWFwIiwibmFtZXNwYWNlIjoic2hvcCIsIm5hbWUiOiJzZXR0aW5ncyIsInVpZCI6IjAyNDJiNGE0LTQ0ODAtNDNjYS1iYTE2LTE0MTI3NDk1NWZlNCIsImRpZ2VzdCI6IjgzMzMzZjJlNDBkMWE2MzZlMzg3N2IyMiIsImZpZWxkcyI6IjMyNmJhNzllZTBmYzIwYWYwMDUxOTQ3OSJ9fV19
    version: MQ==
  kind: Secret
  metadata:
    creationTimestamp: "2026-12-31T17:32:53Z"
    labels:
      telo.run/ledger-name: shop
      telo.run/ledger-namespace: shop
    managedFields:
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:data:
          .: {}
          f:head.json: {}
          f:version: {}
        f:metadata:
          f:labels:
            .: {}
            f:telo.run/ledger-name: {}
            f:telo.run/ledger-namespace: {}
        f:type: {}
      manager: manager
      operation: Update
      time: "2026-12-31T17:32:53Z"
    name: ledger-shop-0b6553f432465da19b63
    namespace: telo-system
    resourceVersion: "234"
    uid: 070e7b6e-ad78-438c-95d0-6b1920d27cd1
  type: telo.run/ledger
- apiVersion: v1
  data:
    revision.tar.gz: H4sIAAAAAAAA/+xXbW/bNhDuZ/2Kq7APCaDIcuquLYFhcFO1C+bWra11HYpioKizzVgmFb44Cwz994GUbCdu0qbYsmKA74vjI33Pc8+9SFG45JpLEZ9pKR7cjyVJkvyYJP4z+fwz6faON397f7f75PjRA0juic81s9pQ9SD5x1i7yf1PbBXyIiQh7RVswhLWo71ugb0ijEJdIQtJ2KNJnnSfFfnT4yfdx8+SMApRGHUZktBgKeNLuijdbVRLzrDPmLTChCQscEJtacL6e2e4ty/ZhJeoO5tK3gvGV+b/0eNed2f+j7uPuvv5/y9szkVBIHP171dVyRk1XIpggYYW1FACKxB0gQTGM1lBHfBFJZXRJAA4kULLEgnklpeGC8IaRwCQTibIzPYE/fcA4Bdjqq17Zkx15DYHqgDgV5tfCTa3uYs0Pi+3Pn1eOte7ATd4zcsNBg0vWMHMY6wAxZLA2+Eoi6BdRgSeJk8TqKEODFVTbPI4ghVwsZRzJPBQ4QTOLarLCLiobBNROxJvR/1Xr/twJq0StPxzIQuEn+D3/sDHu3OYk1Haz1LI+s8HKZy+hDfDDNIPp+NsDFIVqDQccIMLyNIP2eEmtA/YKnV0dBQ0ZWtkjvvslprNpJy7mm0YGFlxRtZAdVBIAh/XtzX1bK9k0FY4vlDc4IALvJqNtKayhkCoba6Z4jkXUzASflit2luxh4O6Dl0en4LmFw0RzuZoCDxkWIK1vFj2Dg6hDqz4VygxKhiWpWPk6LTAcYO6JbRV0vVePMzPXJd+rqNGY7iYOsWkv+OOaMXfo3LvTgSW3QiaQCdSTPj0Na0i+FKcCNYn15RQqKVVDHXsShfv8ob6zpRLOeXiDnzHyBSam8i2ESLQRnExfdEeWo2KACtRzXcINXMZn0gh8LaOLHKoA/fMIaBnsoqL/GqA8zJ+54bmhh/6YYI6YJvobUNci+DWSzxuxuQm+d0B1H5VtIr7rRG7lREs3JuL9t1XUTMj0InA+1okWvHrTePR+hW/AcrfDZS0Btsdo/DcovaVWKCZyYLAqzSLWqiw42eys3Kz79ozAACYUVGUTu7tPvH+nZUSnr4Zp6MMTt9kw/Vsv+8PfkvHcPDzYRhBzkXh+o7Ax7bNPJe4oooudOwwP7WQCo1VolFBG2qsJnCcJBEwKQwKz9/gX6ZTlZQL9y2XxeVd29fp93UxOpv99A0ijNNBepKB350vR8PXayGGoxfpCJ7/AUpe8OIbsqTbx2HH/XO0k2uoUNvSxEpe6HhBqwMlLyIH4uU8DNfpfu8H/N72tre93WJ/BwAA//+48zFnABIAAA==
    version: MQ==
  kind: Secret
  metadata:
    creationTimestamp: "2026-12-31T17:32:53Z"
    labels:
      telo.run/ledger-name: shop
      telo.run/ledger-namespace: shop
    managedFields:
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:data:
          .: {}
          f:revision.tar.gz: {}
          f:version: {}
        f:metadata:
          f:labels:
            .: {}
            f:telo.run/ledger-name: {}
            f:telo.run/ledger-namespace: {}
        f:type: {}
      manager: manager
      operation: Update
      time: "2026-12-31T17:32:53Z"
    name: ledger-shop-0b6553f432465da19b63.a4dcfc0c4a41de4d
    namespace: telo-system
    resourceVersion: "228"
    uid: 1c02e9e9-ca17-4076-bedc-24afa39605b7
  type: telo.run/ledger
- apiVersion: v1
  data:
    key: YtTJt29ulZBTgzSghngB5/NDJyCRPPBXqKX4xMk21vU=
  immutable: true
  kind: Secret
  metadata:
    creationTimestamp: "2026-12-31T17:32:52Z"
    managedFields:
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:data:
          .: {}
          f:key: {}
        f:immutable: {}
        f:type: {}
      manager: manager
      operation: Update
      time: "2026-12-31T17:32:52Z"
    name: telo-validator-key
    namespace: telo-system
    resourceVersion: "215"
    uid: e8a68714-c386-45ec-af99-ff1a5c01207e
  type: Opaque
kind: List
metadata:
  resourceVersion: ""
