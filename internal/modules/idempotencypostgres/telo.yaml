kind: Telo.Library
metadata:
  name: IdempotencyPostgres
  version: 0.3.2
  description: Keeps the keys of `idempotency-sql` in a PostgreSQL table.
imports:
  IdempotencySql: builtin:idempotency-sql
  Postgres: builtin:postgres
exports:
  kinds: [Table, Ledger]
---
kind: Telo.Definition
metadata:
  name: Table
  description: A table for the keys of any number of ledgers. List it in a `Postgres.Schema`.
extends: Postgres.Table
schema:
  type: object
  required: [table]
  additionalProperties: false
  properties:
    table:
      description: Its name in the database. Past 49 characters, PostgreSQL would cut the names of two indexes to one.
      type: string
      pattern: '^[A-Za-z_][A-Za-z0-9_]*$'
      maxLength: 49
  x-telo-referrer-rules:
    - referrer: IdempotencySql.Ledger
      coReferrers: /table
      code: IDEMPOTENCY_LEDGER_NAME_DUPLICATE
      condition: !cel "coReferrers.all(other, other.name != referrer.name)"
      message: shares its `name` with another ledger of the table, and so its keys. Give each its own.
base:
  table: !cel self.table
  columns: {}
  internalColumns:
    ledger_name: { type: text, nullable: false }
    idempotency_key: { type: text, nullable: false }
    fingerprint: { type: text }
    recorded_at: { type: timestamptz, nullable: false }
  indexes: !cel |
    {
      'idempotency_' + self.table + '_key': {'unique': true, 'columns': ['ledger_name', 'idempotency_key']},
      'idempotency_' + self.table + '_recorded': {'columns': ['ledger_name', 'recorded_at']}
    }
---
kind: Telo.Definition
metadata:
  name: Ledger
  description: Keeps a row for each key. All that share the table and the `name` share the keys.
capability: Telo.Service
extends: IdempotencySql.Ledger
schema:
  type: object
  required: [connection, schema, table]
  additionalProperties: false
  properties:
    connection: { description: The database., x-telo-ref: { kind: Postgres.Connection, use: dependency } }
    schema: { description: What lists the table and makes it., x-telo-ref: { kind: Postgres.Schema, use: dependency } }
    table: { description: Where the rows are., x-telo-ref: { kind: Self.Table, use: dependency } }
