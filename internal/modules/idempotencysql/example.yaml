kind: Telo.Application
metadata: { name: Payments }
imports: { Sql: builtin:sql, Idempotency: builtin:idempotency-sql, Keys: builtin:idempotency-sqlite, SQLite: builtin:sqlite, Console: builtin:console }
targets:
  - !ref schema
  - { name: request, invoke: { kind: Telo.Value, value: !cel uuidv4() } }
  - { name: first, invoke: !ref once, inputs: { key: !cel steps.request.result } }
  - { name: retry, invoke: !ref once, inputs: { key: !cel steps.request.result } }
  - invoke: !ref Console.writeLine
    inputs: { output: !interpolate "The retry ran: ${{ steps.retry.result.executed }}" }
---
kind: Sql.Transaction
metadata: { name: once }
connection: !ref db
steps: { kind: Idempotency.Once, ledger: !ref ledger, invoke: !ref Console.writeLine }
inputs: { key: !cel inputs.key, inputs: { output: Charged } }
---
kind: Keys.Ledger
metadata: { name: ledger }
connection: !ref db
schema: !ref schema
table: !ref table
name: payments
retention: 7d
---
kind: SQLite.Connection
metadata: { name: db }
---
kind: Keys.Table
metadata: { name: table }
table: request_keys
---
kind: SQLite.Schema
metadata: { name: schema }
connection: !ref db
tables: [!ref table]
