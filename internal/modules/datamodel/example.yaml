kind: Telo.Application
metadata: { name: Tides }
imports:
  Data: builtin:data-model
  Crud: builtin:crud
  SQLite: builtin:sqlite
  Console: builtin:console
targets:
  - name: page
    invoke: !ref tides
    inputs: { filters: [{ property: metres, operator: gt, value: 1 }] }
  - invoke: !ref Console.writeLine
    inputs: { output: !cel json(steps.page.result) }
---
kind: Data.Collection
metadata: { name: readings }
key: harbour
model:
  type: object
  required: [harbour]
  properties: { harbour: { type: string }, metres: { type: number } }
query:
  filters: [{ property: metres, operator: gt }]
  sort: []
---
kind: Crud.Reader
metadata: { name: tides }
connection: { kind: SQLite.Connection }
collection: !ref readings
select: SELECT 'Brest' AS harbour, 6.5 AS metres UNION SELECT 'Nice', 0.3
