kind: Telo.Application
metadata: { name: Dunning }
imports: { Queue: builtin:queue, Jobs: builtin:queue-postgres, Postgres: builtin:postgres@0.12.1, Console: builtin:console }
needs:
  database: { kind: Postgres.DatabaseAccess, env: { url: TELO_TEST_POSTGRES_URL } }
targets:
  - !ref schema
  - name: queued
    invoke: { kind: Queue.Enqueue, queue: !ref letters }
    inputs: { message: { to: ada }, after: 14d }
  - name: paid
    invoke: { kind: Queue.Cancel, queue: !ref letters }
    inputs: { id: !cel steps.queued.result.id, reason: paid }
  - invoke: !ref Console.writeLine
    inputs: { output: !interpolate "The letter is ${{ steps.paid.result.state }}" }
---
kind: Jobs.Queue
metadata: { name: letters }
connection: !ref db
schema: !ref schema
table: !ref table
name: letters
retention: 7d
messageType: { type: object, required: [to], properties: { to: { type: string } } }
---
kind: Postgres.Connection
metadata: { name: db }
access: !ref database
---
kind: Jobs.Table
metadata: { name: table }
table: jobs
---
kind: Postgres.Schema
metadata: { name: schema }
connection: !ref db
schema: dunning
tables: [!ref table]
