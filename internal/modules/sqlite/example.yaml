kind: Telo.Application
metadata: { name: Garden, version: 1.0.0 }
imports: { Sql: builtin:sql, SQLite: builtin:sqlite, Console: builtin:console }
targets:
  - !ref schema
  - !ref main
---
kind: SQLite.Connection
metadata: { name: db }
file: ":memory:"
---
kind: SQLite.Enum
metadata: { name: light }
typeName: light
baseType: text
values: [sun, shade]
---
kind: SQLite.Table
metadata: { name: plants }
table: plants
columns:
  id: { type: integer, primaryKey: true }
  name: { type: text, nullable: false, unique: true }
  light: { type: !ref light, default: sun }
seeds:
  key: [name]
  rows: [{ name: thyme }]
---
kind: SQLite.Schema
metadata: { name: schema }
connection: !ref db
version: !cel module.version
enums: [!ref light]
tables: [!ref plants]
reclaim: { afterVersions: 2, afterDuration: 14d }
---
kind: Telo.Sequence
metadata: { name: main }
steps:
  - name: list
    invoke: { kind: Sql.Query, connection: !ref db }
    inputs: { sql: SELECT * FROM plants }
  - { name: print, invoke: !ref Console.writeLine, inputs: { output: !cel json(steps.list.result.rows) } }
