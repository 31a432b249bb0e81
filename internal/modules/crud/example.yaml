kind: Telo.Application
metadata: { name: Library }
imports:
  Crud: builtin:crud@0.38.0
  SQLite: builtin:sqlite
  Http: builtin:http-server@0.44.2
  Client: builtin:http-client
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
kind: SQLite.Table
metadata: { name: bookTable }
table: books
columns:
  id: { type: integer, primaryKey: true, identity: always }
  title: { type: text, nullable: false }
  page_count: { type: integer }
---
kind: SQLite.Schema
metadata: { name: schema }
connection: !ref db
tables: [!ref bookTable]
---
kind: Telo.JsonSchema
metadata: { name: NewBook }
schema:
  type: object
  required: [title]
  additionalProperties: false
  properties: { title: { type: string }, pageCount: { type: integer } }
---
kind: Telo.JsonSchema
metadata: { name: Book }
extends: NewBook
schema: { type: object, required: [id], properties: { id: { type: integer } } }
---
kind: Crud.Collection
metadata: { name: books }
table: !ref bookTable
model: !ref Book
schemas: { list: !ref Book, create: !ref NewBook, update: !ref NewBook }
query:
  filters: [{ property: pageCount, operator: gte }]
  sort: [{ property: title }]
---
# A real service lists its server in the application's own `targets`. This one lives only while the steps run.
kind: Telo.Sequence
metadata: { name: main }
with:
  - kind: Http.Server
    metadata: { name: server }
    listen: { address: 127.0.0.1, port: !cel ports.http }
    mounts:
      - path: /books
        mount: { kind: Crud.Api, connection: !ref db, collection: !ref books, singular: book, plural: books }
targets:
  - !ref server
steps:
  - name: add
    invoke: { kind: Client.Request }
    inputs: { method: POST, url: !interpolate "http://localhost:${{ ports.http }}/books", body: { title: Emma, pageCount: 474 } }
  - name: list
    invoke: { kind: Client.Request }
    inputs: { url: !interpolate "http://localhost:${{ ports.http }}/books?pageCount.gte=400&sort=title" }
  - { name: print, invoke: !ref Console.writeLine, inputs: { output: !cel json(steps.list.result.body) } }
