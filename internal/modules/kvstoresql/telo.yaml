kind: Telo.Library
metadata:
  name: KeyValueStoreSql
  version: 0.17.4
  description: Keeps the records of `kv-store`, such as leases and sessions, in a SQL table.
imports:
  KvStore: builtin:kv-store
  Sql: builtin:sql
exports:
  kinds: [Store]
---
kind: Telo.Definition
metadata:
  name: Store
  description: Keeps one row for each key. All that share the table share the store.
capability: Telo.Provider
extends: KvStore.Store
schema:
  type: object
  required: [connection]
  additionalProperties: false
  properties:
    connection:
      description: The database.
      x-telo-ref: { kind: Sql.Connection, use: dependency }
    table: { description: "The table's name, of letters, digits and underscores.", type: string, default: telo_kv_store, x-telo-eval: compile }
    createTable:
      description: Makes the table at init if it is missing. Turn it off where a migration does that.
      type: boolean
      default: true
      x-telo-eval: compile
