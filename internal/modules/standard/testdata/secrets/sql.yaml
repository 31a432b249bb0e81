kind: Telo.Application
metadata: { name: App }
imports: { Sql: builtin:sql, SQLite: builtin:sqlite }
secrets:
  token: { env: TOKEN, type: string }
targets:
  - invoke: { kind: Sql.Query, connection: !ref db }
    inputs: { sql: "SELECT 1 FROM ${{ secrets.token }}" }
---
kind: SQLite.Connection
metadata: { name: db }
file: ":memory:"
