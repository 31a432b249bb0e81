apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: { name: edit, namespace: shop }
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: cluster-admin }
subjects: [{ kind: ServiceAccount, name: default, namespace: shop }]
---
apiVersion: telo.run/v1alpha1
kind: TeloApplication
metadata: { name: shop, namespace: shop }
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
---
apiVersion: telo.run/v1alpha1
kind: TeloApplication
metadata: { name: report, namespace: shop }
spec:
  manifest: |
    kind: Telo.Application
    metadata: { name: Report }
    imports: { Console: builtin:console }
    targets: [{ invoke: !ref Console.writeLine, inputs: { output: sending the report } }]
