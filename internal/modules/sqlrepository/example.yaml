kind: Telo.Application
metadata: { name: Bikes }
imports: { Repository: builtin:sql-repository, SQLite: builtin:sqlite, Console: builtin:console }
targets:
  - !ref schema
  - !ref main
---
kind: SQLite.Connection
metadata: { name: db }
---
kind: SQLite.Table
metadata: { name: bikes }
table: bikes
columns:
  id: { type: integer, primaryKey: true }
  station: { type: text, nullable: false }
---
kind: SQLite.Schema
metadata: { name: schema }
connection: !ref db
tables: [!ref bikes]
---
kind: Telo.Sequence
metadata: { name: main }
steps:
  - name: add
    invoke: { kind: Repository.Create, connection: !ref db, table: !ref bikes }
    inputs: { data: { id: 7, station: Harbour } }
  - name: ride
    invoke: { kind: Repository.Update, connection: !ref db, table: !ref bikes }
    inputs: { filters: { id: 7 }, data: { station: Park } }
  - name: find
    invoke: { kind: Repository.Read, connection: !ref db, table: !ref bikes }
    inputs: { filters: { station: Park } }
  - { name: print, invoke: !ref Console.writeLine, inputs: { output: !cel json(steps.find.result.rows) } }
