# A run tells a witness that it has begun, sleeps, and tells which edition has woken it.
kind: Telo.Application
metadata: { name: Sleeper }
imports:
  Http: builtin:http-server
  Client: builtin:http-client
  Postgres: builtin:postgres
  Durable: builtin:durable
  Local: builtin:durable-local
  Journal: builtin:durable-journal-postgres
variables:
  witness: { env: WITNESS, type: string }
  edition: { env: EDITION, type: string }
secrets:
  database: { env: DATABASE_URL, type: string }
targets: [!ref resumer, !ref server]
---
kind: Postgres.Connection
metadata: { name: db }
connectionString: !cel secrets.database
---
kind: Journal.Journal
metadata: { name: runs }
connection: !ref db
---
kind: Local.Workflow
metadata: { name: nap }
journal: !ref runs
runId: !cel inputs.run
inputs: { run: !cel inputs.run, for: !cel inputs.for }
steps:
  - name: begun
    invoke: !ref tell
    inputs: { method: POST, url: !interpolate "${{ variables.witness }}/${{ inputs.run }}-begun-${{ variables.edition }}" }
  - name: asleep
    invoke: { kind: Durable.Sleep, for: !cel duration(inputs.for) }
    inputs: { for: !cel inputs.for }
  - name: woken
    invoke: !ref tell
    inputs: { method: POST, url: !interpolate "${{ variables.witness }}/${{ inputs.run }}-woken-${{ variables.edition }}" }
---
kind: Client.Request
metadata: { name: tell }
throwOnHttpError: true
---
kind: Local.Resumer
metadata: { name: resumer }
workflow: !ref nap
---
kind: Http.Server
metadata: { name: server }
port: 8080
mounts: [{ path: /, mount: !ref api }]
---
kind: Http.Api
metadata: { name: api }
routes:
  - request: { method: POST, path: /greeting }
    handler: { kind: Telo.Value, value: hello }
    returns: [{ status: 200, content: { text/plain: { body: !cel result } } }]
  - request: { method: POST, path: "/{run}/{for}/greeting" }
    handler: !ref nap
    inputs: { run: !cel request.params.run, for: !cel request.params.for }
    returns: [{ status: 204 }]
    catches: [{ status: 500 }]
