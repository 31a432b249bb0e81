kind: Telo.Application
metadata: { name: Signups }
imports: { Sql: builtin:sql, QueueSql: builtin:queue-sql, Jobs: builtin:queue-sqlite, SQLite: builtin:sqlite, Console: builtin:console }
targets:
  - !ref schema
  - { name: first, invoke: !ref signUp }
  - { name: second, invoke: !ref signUp }
  - invoke: !ref Console.writeLine
    inputs: { output: !interpolate "Enqueued: ${{ steps.first.result.enqueued }}, then ${{ steps.second.result.enqueued }}" }
---
kind: Sql.Transaction
metadata: { name: signUp }
connection: !ref db
steps: { kind: QueueSql.Enqueue, queue: !ref welcomes }
inputs: { id: welcome-ada, message: { to: ada } }
---
kind: Jobs.Queue
metadata: { name: welcomes }
connection: !ref db
schema: !ref schema
table: !ref table
name: welcomes
retention: 7d
messageType: { type: object, required: [to], properties: { to: { type: string } } }
groupBy: !cel message.to
---
kind: SQLite.Connection
metadata: { name: db }
---
kind: Jobs.Table
metadata: { name: table }
table: jobs
---
kind: SQLite.Schema
metadata: { name: schema }
connection: !ref db
tables: [!ref table]
