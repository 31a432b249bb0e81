kind: Telo.Library
metadata:
  name: SQLite
  version: 0.7.3
  description: The earlier name of `sqlite`, which has only its connection.
imports:
  SQLite: builtin:sqlite
exports:
  kinds: [SQLite.Connection]
