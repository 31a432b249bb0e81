kind: Telo.Library
metadata:
  name: Postgres
  version: 0.9.4
  description: The earlier name of `postgres`, which has only its connection.
imports:
  Postgres: builtin:postgres
exports:
  kinds: [Postgres.Connection]
