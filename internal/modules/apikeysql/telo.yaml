kind: Telo.Library
metadata:
  name: ApiKeySql
  version: 0.2.2
  description: The base of the stores that keep API keys in a SQL table. To use one, import `api-key-sqlite` or `api-key-postgres`.
imports:
  ApiKey: builtin:api-key
  Sql: builtin:sql
exports:
  kinds: [Store]
---
kind: Telo.Abstract
metadata:
  name: Store
  description: Keeps a row for each key. All that share the table and the `name` share the keys.
capability: Telo.Provider
extends: ApiKey.Store
schema:
  type: object
  required: [connection, schema, table, name, retention]
  properties:
    connection: { description: The database., x-telo-ref: { kind: Sql.Connection, use: dependency } }
    schema: { description: What lists the table and makes it., x-telo-ref: { kind: Sql.Schema, use: dependency } }
    table: { description: Where the rows are., x-telo-ref: { kind: Sql.Table, use: dependency } }
    name:
      description: Tells its rows from those of other stores in the table. Under a new name it has no keys.
      type: string
      pattern: '^[A-Za-z_][A-Za-z0-9_]*$'
      x-telo-eval: compile
    retention:
      description: How long it remembers a key that has been revoked or has expired.
      x-telo-type: { name: Telo.Duration, exclusiveMinimum: 0s }
      x-telo-eval: compile
