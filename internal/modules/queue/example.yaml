kind: Telo.Application
metadata: { name: Receipts }
imports:
  Queue: builtin:queue
  Jobs: builtin:queue-sqlite
  SQLite: builtin:sqlite
  Run: builtin:run
  Timer: builtin:timer
  Console: builtin:console
targets: [!ref schema, !ref sendOne]
---
kind: Telo.JsonSchema
metadata: { name: Receipt }
schema: { type: object, required: [to], properties: { to: { type: string } } }
---
# A worker among the application's own targets would run until it is stopped.
kind: Telo.Sequence
metadata: { name: sendOne }
with:
  - kind: Queue.Worker
    metadata: { name: sender }
    queue: !ref receipts
    invoke: !ref Console.writeLine
    inputs: { output: !interpolate "Thank you, ${{ message.to }}" }
    timeout: 1m
    retry: { attempts: 5, initialDelay: 1s }
targets: [!ref sender]
steps:
  - name: queued
    invoke: { kind: Queue.Enqueue, queue: !ref receipts }
    inputs: { id: order-7, message: { to: ada } }
  - { name: sent, invoke: !ref awaitReceipt }
---
kind: Run.Loop
metadata: { name: awaitReceipt }
condition: !cel previous == null || previous.status.result.state != 'completed'
maxIterations: 3000
steps:
  - { name: pause, invoke: { kind: Timer.Delay }, inputs: { duration: 20ms } }
  - { name: status, invoke: { kind: Queue.Status, queue: !ref receipts }, inputs: { id: order-7 } }
---
kind: Jobs.Queue
metadata: { name: receipts }
connection: !ref db
schema: !ref schema
table: !ref table
name: receipts
retention: 7d
messageType: !ref Receipt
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
