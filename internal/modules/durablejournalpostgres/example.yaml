kind: Telo.Application
metadata: { name: Payouts }
imports:
  Local: builtin:durable-local
  Journal: builtin:durable-journal-postgres
  Postgres: builtin:postgres@0.12.1
  Sql: builtin:sql
  Console: builtin:console
needs:
  database: { kind: Postgres.DatabaseAccess, env: { url: TELO_TEST_POSTGRES_URL } }
targets:
  - invoke: !ref exec
    inputs: { sql: CREATE TABLE IF NOT EXISTS payouts (payee text) }
  - { name: started, invoke: !ref payout, inputs: { payee: ada } }
  - name: ended
    invoke: { kind: Local.Result, journal: !ref runs, wait: 1m }
    inputs: { run: !cel steps.started.result.runId }
  - invoke: !ref Console.writeLine
    inputs: { output: !interpolate "The payout is ${{ steps.ended.result.status }}" }
---
kind: Journal.Journal
metadata: { name: runs }
connection: !ref db
---
kind: Local.Workflow
metadata: { name: payout }
journal: !ref runs
inputs: { payee: !cel inputs.payee }
steps:
  # The row and the record of its step commit together, so it is written once however often the process dies.
  - name: book
    inputs: { payee: !cel inputs.payee }
    invoke:
      kind: Sql.Transaction
      connection: !ref db
      inputs: { payee: !cel inputs.payee }
      steps:
        kind: Telo.Sequence
        steps:
          - name: insert
            invoke: !ref exec
            inputs: { sql: !sql "INSERT INTO payouts VALUES (${{ inputs.payee }})" }
---
kind: Postgres.Connection
metadata: { name: db }
access: !ref database
---
kind: Sql.Command
metadata: { name: exec }
connection: !ref db
