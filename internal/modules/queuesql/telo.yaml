kind: Telo.Library
metadata:
  name: QueueSql
  version: 0.3.4
  description: Enqueues messages in a SQL transaction, so that they commit with the data that they are about.
imports:
  Queues: builtin:queue
  Sql: builtin:sql
exports:
  kinds: [Queue, Enqueue, EnqueueMany]
---
kind: Telo.Abstract
metadata:
  name: Queue
  description: Keeps a row for each message. All that share the table and the `name` share the messages.
extends: Queues.AddressableQueue
schema:
  type: object
  required: [connection, schema, table, name]
  properties:
    connection: { description: The database., x-telo-ref: { kind: Sql.Connection, use: dependency } }
    schema: { description: What lists the table and makes it., x-telo-ref: { kind: Sql.Schema, use: dependency } }
    table: { description: Where the rows are., x-telo-ref: { kind: Sql.Table, use: dependency } }
    name:
      description: Tells its rows from those of other queues in the table. Under a new name it has no messages.
      type: string
      pattern: '^[A-Za-z_][A-Za-z0-9_]*$'
    groupBy:
      description: An expression such as `message.customer`. Messages for which it gives the same text are handled one at a time, in order.
      $ref: telo://Queues/GroupBy
---
kind: Telo.Definition
metadata:
  name: Enqueue
  description: A `Queues.Enqueue` that must be called inside a `Sql.Transaction` on the queue's connection.
capability: Telo.Invocable
extends: Queues.Enqueue
schema:
  type: object
  required: [queue]
  additionalProperties: false
  x-telo-requires-zone:
    zone: Sql.Transaction
    key: /queue/connection
    reason: a rollback would not take the message back
  properties:
    queue: { description: The queue., x-telo-ref: { kind: Self.Queue, use: dependency } }
---
kind: Telo.Definition
metadata:
  name: EnqueueMany
  description: A `Queues.EnqueueMany` that must be called inside a `Sql.Transaction` on the queue's connection.
capability: Telo.Invocable
extends: Queues.EnqueueMany
schema:
  type: object
  required: [queue]
  additionalProperties: false
  x-telo-requires-zone:
    zone: Sql.Transaction
    key: /queue/connection
    reason: a rollback would not take the message back
  properties:
    queue: { description: The queue., x-telo-ref: { kind: Self.Queue, use: dependency } }
