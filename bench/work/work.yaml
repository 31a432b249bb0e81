kind: Telo.Application
metadata: { name: Work }
imports:
  Durable: builtin:durable
  Jobs: builtin:queue-postgres
  Journal: builtin:durable-journal-postgres
  Local: builtin:durable-local
  Postgres: builtin:postgres
  Queue: builtin:queue
  Run: builtin:run
secrets:
  database: { env: DATABASE_URL, type: string }
variables:
  runs: { env: RUNS, type: integer, default: 0 }
  steps: { env: STEPS, type: integer, default: 0 }
  sleep: { env: SLEEP, type: boolean, default: false }
  jobs: { env: JOBS, type: integer, default: 0 }
targets:
  - !ref schema
  - !ref resumer
  - invoke:
      kind: Run.Iteration
      collection: !cel range(int(variables.runs))
      concurrency: 10
      steps: [{ name: start, invoke: !ref workflow }]
  - invoke:
      kind: Run.Iteration
      collection: !cel range(int(variables.jobs))
      concurrency: 10
      steps:
        - name: enqueue
          invoke: { kind: Queue.Enqueue, queue: !ref jobs }
          inputs: { message: { n: !cel item } }
  - !ref worker
---
kind: Postgres.Connection
metadata: { name: db }
connectionString: !cel secrets.database
---
kind: Telo.Value
metadata: { name: next }
value: { n: !cel inputs.n + 1 }
---
kind: Journal.Journal
metadata: { name: journal }
connection: !ref db
---
kind: Local.Workflow
metadata: { name: workflow }
journal: !ref journal
steps:
  - { name: count, invoke: !ref next, inputs: { n: !cel "0" } }
  - name: repeat
    while: !cel steps.count.result.n < variables.steps
    do: [{ name: count, invoke: !ref next, inputs: { n: !cel steps.count.result.n } }]
  - name: night
    if: !cel variables.sleep
    then: [{ name: sleep, invoke: { kind: Durable.Sleep, for: 24h } }]
---
kind: Local.Resumer
metadata: { name: resumer }
workflow: !ref workflow
---
kind: Jobs.Table
metadata: { name: table }
table: jobs
---
kind: Postgres.Schema
metadata: { name: schema }
connection: !ref db
tables: [!ref table]
---
kind: Jobs.Queue
metadata: { name: jobs }
connection: !ref db
schema: !ref schema
table: !ref table
name: jobs
retention: 1h
messageType: { type: object, required: [n], properties: { n: { type: integer } } }
---
kind: Queue.Worker
metadata: { name: worker }
queue: !ref jobs
invoke: !ref next
inputs: { n: !cel message.n }
concurrency: 32
timeout: 1m
retry: { attempts: 0 }
