kind: Telo.Application
metadata: { name: Reminders }
imports: { Queue: builtin:queue, Jobs: builtin:queue-sqlite, SQLite: builtin:sqlite, Console: builtin:console }
targets:
  - !ref schema
  - invoke: { kind: Queue.EnqueueMany, queue: !ref reminders }
    inputs: { messages: [{ message: { to: ada } }, { message: { to: bo }, after: 2h }] }
  - { name: stats, invoke: { kind: Queue.Stats, queue: !ref reminders } }
  - invoke: !ref Console.writeLine
    inputs: { output: !interpolate "${{ steps.stats.result.pending }} due, ${{ steps.stats.result.scheduled }} for later" }
---
kind: Jobs.Queue
metadata: { name: reminders }
connection: !ref db
schema: !ref schema
table: !ref table
name: reminders
retention: 7d
messageType: { type: object, required: [to], properties: { to: { type: string } } }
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
