kind: Telo.Application
metadata: { name: Meters }
imports: { ApiKey: builtin:api-key, Keys: builtin:api-key-postgres, Postgres: builtin:postgres@0.12.1, Console: builtin:console }
needs:
  database: { kind: Postgres.DatabaseAccess, env: { url: TELO_TEST_POSTGRES_URL } }
targets:
  - !ref schema
  - name: old
    invoke: { kind: ApiKey.Issue, store: !ref keys }
    inputs: { owner: { type: service, id: meter-7 }, scopes: [report] }
  - name: new
    invoke: { kind: ApiKey.Rotate, store: !ref keys }
    inputs: { id: !cel steps.old.result.id, overlap: 2h }
  - invoke: !ref Console.writeLine
    inputs: { output: !interpolate "Both keys work for ${{ (steps.new.result.previous.expiresAt - steps.new.result.createdAt).getHours() }} hours" }
---
kind: Postgres.Connection
metadata: { name: db }
access: !ref database
---
kind: Keys.Table
metadata: { name: table }
table: meter_keys
---
kind: Postgres.Schema
metadata: { name: schema }
connection: !ref db
schema: metering
tables: [!ref table]
---
kind: Keys.Store
metadata: { name: keys }
connection: !ref db
schema: !ref schema
table: !ref table
name: meters
prefix: mtr
scopes: [report]
retention: 30d
