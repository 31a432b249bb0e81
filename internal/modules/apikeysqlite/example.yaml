kind: Telo.Application
metadata: { name: Couriers }
imports: { ApiKey: builtin:api-key, Keys: builtin:api-key-sqlite, SQLite: builtin:sqlite, Console: builtin:console }
targets:
  - !ref schema
  - name: issued
    invoke: { kind: ApiKey.Issue, store: !ref keys }
    inputs: { owner: { type: user, id: ada }, scopes: [deliver], label: Ada's phone }
  - invoke: { kind: ApiKey.Revoke, store: !ref keys }
    inputs: { id: !cel steps.issued.result.id, by: dispatch }
  - name: verified
    invoke: { kind: ApiKey.Verifier, sources: [!ref keys] }
    inputs: { presentation: { type: token, token: !cel steps.issued.result.key }, confirmation: {}, resource: null }
  - invoke: !ref Console.writeLine
    inputs: { output: !interpolate "The key of ${{ steps.issued.result.owner.id }} is ${{ steps.verified.result.reason }}" }
---
kind: SQLite.Connection
metadata: { name: db }
---
kind: Keys.Table
metadata: { name: table }
table: courier_keys
---
kind: SQLite.Schema
metadata: { name: schema }
connection: !ref db
tables: [!ref table]
---
kind: Keys.Store
metadata: { name: keys }
connection: !ref db
schema: !ref schema
table: !ref table
name: couriers
prefix: van
scopes: [deliver]
retention: 30d
