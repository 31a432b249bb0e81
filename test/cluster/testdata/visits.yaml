# Each greeting adds a row to a file, and answers with the number of rows.
kind: Telo.Application
metadata: { name: Visits }
imports: { Http: builtin:http-server, Sql: builtin:sql, SQLite: builtin:sqlite, Run: builtin:run }
targets:
  - { invoke: !ref command, inputs: { sql: "CREATE TABLE IF NOT EXISTS visits (id INTEGER PRIMARY KEY, filling BLOB)" } }
  - !ref server
---
kind: SQLite.Connection
metadata: { name: db }
file: visits.db
---
kind: Sql.Command
metadata: { name: command }
connection: !ref db
---
kind: Sql.Query
metadata: { name: query }
connection: !ref db
---
kind: Run.Sequence
metadata: { name: visit }
steps:
  - { name: add, invoke: !ref command, inputs: { sql: "INSERT INTO visits (filling) VALUES (randomblob(20000))" } }
  - { name: count, invoke: !ref query, inputs: { sql: "SELECT count(*) AS visits FROM visits" } }
outputs: { visits: !cel "steps.count.result.rows[0].visits" }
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
    handler: !ref visit
    returns: [{ status: 200, content: { text/plain: { body: "visit ${{ result.visits }}" } } }]
  - request: { method: POST, path: /integrity/greeting }
    handler: !ref query
    inputs: { sql: PRAGMA integrity_check }
    returns: [{ status: 200, content: { text/plain: { body: !cel "result.rows[0].integrity_check" } } }]
