kind: Telo.Application
metadata: { name: Credits }
imports: { Sql: builtin:sql, Idempotency: builtin:idempotency-sql, Keys: builtin:idempotency-postgres, Postgres: builtin:postgres@0.12.1, Console: builtin:console }
needs:
  database: { kind: Postgres.DatabaseAccess, env: { url: TELO_TEST_POSTGRES_URL } }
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
inputs: { key: !cel inputs.key, inputs: { output: Credited } }
---
kind: Keys.Ledger
metadata: { name: ledger }
connection: !ref db
schema: !ref schema
table: !ref table
name: credits
retention: 7d
---
kind: Postgres.Connection
metadata: { name: db }
access: !ref database
---
kind: Keys.Table
metadata: { name: table }
table: request_keys
---
kind: Postgres.Schema
metadata: { name: schema }
connection: !ref db
schema: credits
tables: [!ref table]
