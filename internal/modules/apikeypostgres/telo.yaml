kind: Telo.Library
metadata:
  name: ApiKeyPostgres
  version: 0.2.3
  description: Keeps the keys that `api-key` issues in a PostgreSQL table.
imports:
  ApiKeySql: builtin:api-key-sql
  Postgres: builtin:postgres
exports:
  kinds: [Table, Store]
---
kind: Telo.Definition
metadata:
  name: Table
  description: A table for the keys of any number of stores. List it in a `Postgres.Schema`.
extends: Postgres.Table
schema:
  type: object
  required: [table]
  additionalProperties: false
  properties:
    table:
      description: Its name in the database. Past 53 characters, PostgreSQL would cut the names of its indexes to one.
      type: string
      pattern: '^[A-Za-z_][A-Za-z0-9_]*$'
      maxLength: 53
  x-telo-referrer-rules:
    - referrer: ApiKeySql.Store
      coReferrers: /table
      code: API_KEY_STORE_NAME_DUPLICATE
      condition: !cel "coReferrers.all(other, other.name != referrer.name)"
      message: shares its `name` with another store of the table, and so its keys. Give each its own.
base:
  table: !cel self.table
  columns: {}
  internalColumns:
    store_name: &text { type: text, nullable: false }
    key_id: *text
    digest: *text
    owner_type: *text
    owner_id: *text
    scopes: *text
    label: { type: text }
    created_at: { type: timestamptz, nullable: false }
    expires_at: &time { type: timestamptz }
    revoked_at: *time
    revoked_by: { type: text }
    last_used_at: *time
    rotated_from: { type: text }
    ends_at: *time
  indexes: !cel |
    {
      'api_key_' + self.table + '_id': {'unique': true, 'columns': ['store_name', 'key_id']},
      'api_key_' + self.table + '_owner': {'columns': ['store_name', 'owner_type', 'owner_id', 'key_id']},
      'api_key_' + self.table + '_ends': {'columns': ['store_name', 'ends_at']}
    }
---
kind: Telo.Definition
metadata:
  name: Store
  description: Keeps a row for each key. All that share the table and the `name` share the keys.
capability: Telo.Provider
extends: ApiKeySql.Store
schema:
  type: object
  required: [connection, schema, table]
  additionalProperties: false
  properties:
    connection: { description: The database., x-telo-ref: { kind: Postgres.Connection, use: dependency } }
    schema: { description: What lists the table and makes it., x-telo-ref: { kind: Postgres.Schema, use: dependency } }
    table: { description: Where the rows are., x-telo-ref: { kind: Self.Table, use: dependency } }
