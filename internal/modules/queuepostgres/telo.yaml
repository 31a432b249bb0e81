kind: Telo.Library
metadata:
  name: QueuePostgres
  version: 0.3.4
  description: Keeps the messages of `queue` in a PostgreSQL table.
imports:
  QueueSql: builtin:queue-sql
  Postgres: builtin:postgres
exports:
  kinds: [Table, Queue]
---
kind: Telo.Definition
metadata:
  name: Table
  description: A table for the messages of any number of queues. List it in a `Postgres.Schema`.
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
    - referrer: QueueSql.Queue
      coReferrers: /table
      code: QUEUE_NAME_DUPLICATE
      condition: !cel "coReferrers.all(other, other.name != referrer.name)"
      message: shares its `name` with another queue of the table, and so its messages. Give each its own.
base:
  table: !cel self.table
  columns: {}
  internalColumns:
    seq: { type: bigint, primaryKey: true, identity: always }
    queue_name: &text { type: text, nullable: false }
    message_id: *text
    group_key: { type: text }
    state: *text
    body: *text
    digest: *text
    envelope_generation: &integer { type: integer, nullable: false }
    attempts: *integer
    enqueued_at: { type: timestamptz, nullable: false }
    visible_at: { type: timestamptz, nullable: false }
    lease_until: { type: timestamptz }
    claim_token: { type: text }
    settled_at: { type: timestamptz }
    last_error: { type: text }
    dying_error: { type: text }
    error_generation: { type: integer }
    cancel_requested: *integer
    cancel_reason: { type: text }
    traceparent: { type: text }
    tracestate: { type: text }
  indexes: !cel |
    {
      'queue_' + self.table + '_id': {'unique': true, 'columns': ['queue_name', 'message_id']},
      'queue_' + self.table + '_state': {'columns': ['queue_name', 'state', 'seq']},
      'queue_' + self.table + '_visible': {'columns': ['queue_name', 'state', 'visible_at', 'seq']},
      'queue_' + self.table + '_lease': {'columns': ['queue_name', 'state', 'lease_until']},
      'queue_' + self.table + '_settled': {'columns': ['queue_name', 'state', 'settled_at']},
      'queue_' + self.table + '_group_unsettled': {'columns': ['queue_name', 'group_key', 'seq'], 'where': "state IN ('pending', 'running', 'dead')"},
      'queue_' + self.table + '_group_running': {'columns': ['queue_name', 'group_key'], 'where': "state = 'running'"}
    }
---
kind: Telo.Definition
metadata:
  name: Queue
  description: Keeps a row for each message. All that share the table and the `name` share the messages.
capability: Telo.Provider
extends: QueueSql.Queue
schema:
  type: object
  required: [connection, schema, table]
  additionalProperties: false
  properties:
    connection: { description: The database., x-telo-ref: { kind: Postgres.Connection, use: dependency } }
    schema: { description: What lists the table and makes it., x-telo-ref: { kind: Postgres.Schema, use: dependency } }
    table: { description: Where the rows are., x-telo-ref: { kind: Self.Table, use: dependency } }
