kind: Telo.Application
metadata: { name: App }
imports: { SQLite: builtin:sqlite }
secrets:
  token: { env: TOKEN, type: string }
---
kind: SQLite.Connection
metadata: { name: db }
file: "telo.yaml/${{ secrets.token.substring(1) }}/data.db"
