kind: Telo.Application
metadata: { name: Library }
imports:
  Crud: builtin:crud
  SQLite: builtin:sqlite
  Http: builtin:http-server
  Client: builtin:http-client
  Run: builtin:run
  Console: builtin:console
ports:
  http: { env: PORT, default: 18481 }
targets:
  - !ref schema
  - !ref main
---
kind: SQLite.Connection
metadata: { name: db }
---
kind: SQLite.Schema
metadata: { name: schema }
connection: !ref db
migrations:
  001_books: { statement: "CREATE TABLE books (id INTEGER PRIMARY KEY, title TEXT, page_count INTEGER)" }
---
kind: Crud.Resource
metadata: { name: books }
connection: !ref db
singular: book
plural: books
model:
  kind: Telo.JsonSchema
  schema:
    type: object
    required: [title]
    additionalProperties: false
    properties: { title: { type: string }, pageCount: { type: integer } }
---
# A real service lists its server in the application's own `targets`. This one lives only while the steps run.
kind: Run.Sequence
metadata: { name: main }
with:
  - kind: Http.Server
    metadata: { name: server }
    host: 127.0.0.1
    port: !cel ports.http
    mounts: [{ path: /books, mount: !ref books }]
targets:
  - !ref server
steps:
  - name: add
    invoke: { kind: Client.Request }
    inputs: { method: POST, url: "http://localhost:${{ ports.http }}/books", body: { title: Emma, pageCount: 474 } }
  - name: get
    invoke: { kind: Client.Request }
    inputs: { url: "http://localhost:${{ ports.http }}/books/1" }
  - { name: print, invoke: !ref Console.writeLine, inputs: { output: !cel json(steps.get.result.body) } }
