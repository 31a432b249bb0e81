kind: Telo.Application
metadata: { name: Partners }
imports: { ApiKey: builtin:api-key, Keys: builtin:api-key-sqlite, SQLite: builtin:sqlite, Console: builtin:console }
targets:
  - !ref schema
  - name: issued
    invoke: { kind: ApiKey.Issue, store: !ref live }
    inputs: { owner: &acme { type: organization, id: acme }, scopes: [quote] }
  - { name: live, invoke: { kind: ApiKey.List, store: !ref live }, inputs: { owner: *acme } }
  - { name: trial, invoke: { kind: ApiKey.List, store: !ref trial }, inputs: { owner: *acme } }
  - invoke: !ref Console.writeLine
    inputs: { output: !interpolate "${{ size(steps.live.result.keys) }} live, ${{ size(steps.trial.result.keys) }} on trial" }
---
kind: SQLite.Connection
metadata: { name: db }
---
kind: Keys.Table
metadata: { name: table }
table: partner_keys
---
kind: SQLite.Schema
metadata: { name: schema }
connection: !ref db
tables: [!ref table]
---
kind: Keys.Store
metadata: { name: live }
connection: !ref db
schema: !ref schema
table: !ref table
name: live
prefix: live
scopes: [quote, book]
retention: 90d
---
kind: Keys.Store
metadata: { name: trial }
connection: !ref db
schema: !ref schema
table: !ref table
name: trial
prefix: trial
scopes: [quote]
retention: 1d
maxLifetime: 14d
