# Create, read and list over HTTP. The database is in memory, so that no disk is measured.
kind: Telo.Application
metadata: { name: NotesBench, version: 1.0.0 }
imports:
  Http: oci://ghcr.io/telorun/http-server@0.28.0
  Run: oci://ghcr.io/telorun/run@0.25.0
  Sql: oci://ghcr.io/telorun/sql@0.22.1
  SQLite: oci://ghcr.io/telorun/sqlite@0.2.1
targets:
  - !ref seed
  - !ref server
ports:
  http: { env: PORT, default: 8845 }
---
kind: SQLite.Connection
metadata: { name: db }
file: ":memory:"
---
kind: Sql.Query
metadata: { name: query }
connection: !ref db
---
kind: Sql.Command
metadata: { name: command }
connection: !ref db
---
kind: Run.Sequence
metadata: { name: seed }
steps:
  - name: table
    invoke: !ref command
    inputs:
      sql: CREATE TABLE notes (id INTEGER PRIMARY KEY, title TEXT NOT NULL, stars INTEGER NOT NULL)
  - name: rows
    invoke: !ref command
    inputs:
      sql: >-
        WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 1000)
        INSERT INTO notes (title, stars) SELECT 'Note ' || i, i % 5 FROM n
---
kind: Http.Server
metadata: { name: server }
host: 127.0.0.1
port: !cel "ports.http"
mounts:
  - path: /v1
    mount: !ref api
---
kind: Http.Api
metadata: { name: api }
routes:
  - request:
      path: /notes
      method: POST
      schema:
        body:
          type: object
          required: [title, stars]
          properties:
            title: { type: string }
            stars: { type: integer }
    handler: !ref query
    inputs:
      sql: INSERT INTO notes (title, stars) VALUES (?, ?) RETURNING id, title, stars
      bindings: !cel "[dyn(request.body.title), dyn(request.body.stars)]"
    returns:
      - status: 201
        content:
          application/json:
            body: !cel "result.rows[0]"
  - request:
      path: /notes/{id}
      method: GET
      schema:
        params:
          type: object
          required: [id]
          properties:
            id: { type: integer }
    handler: !ref query
    inputs:
      sql: SELECT id, title, stars FROM notes WHERE id = ?
      bindings: !cel "[request.params.id]"
    returns:
      - status: 200
        content:
          application/json:
            body: !cel "result.rows[0]"
  - request:
      path: /notes
      method: GET
    handler: !ref query
    inputs:
      sql: SELECT id, title, stars FROM notes ORDER BY id LIMIT 20
    returns:
      - status: 200
        content:
          application/json:
            body: !cel "result.rows"
