kind: Telo.Library
metadata:
  name: IdempotencySql
  version: 0.3.3
  description: Commits a write to a database once for each key, so that a caller can retry safely.
imports:
  Sql: builtin:sql
exports:
  kinds: [Ledger, Once]
---
kind: Telo.Abstract
metadata:
  name: Ledger
  description: Keeps a row for each key. All that share the table and the `name` share the keys.
capability: Telo.Service
schema:
  type: object
  required: [connection, schema, table, name, retention]
  properties:
    connection: { description: The database., x-telo-ref: { kind: Sql.Connection, use: dependency } }
    schema: { description: What lists the table and makes it., x-telo-ref: { kind: Sql.Schema, use: dependency } }
    table: { description: Where the rows are., x-telo-ref: { kind: Sql.Table, use: dependency } }
    name:
      description: Tells its rows from those of other ledgers in the table. Under a new name it has no keys.
      type: string
      pattern: '^[A-Za-z_][A-Za-z0-9_]*$'
      x-telo-eval: compile
    retention:
      description: How long it remembers a key. After that the body may run again.
      x-telo-type: { name: Telo.Duration, exclusiveMinimum: 0s }
      x-telo-eval: compile
---
kind: Telo.Definition
metadata:
  name: Once
  description: Records a key in the caller's transaction and runs a body, unless the key is recorded already.
capability: Telo.Invocable
throws:
  inherit: true
  codes:
    ERR_IDEMPOTENCY_KEY_CONFLICT:
      description: The key was recorded with another fingerprint.
      data: { type: object, required: [key], properties: { key: { type: string } } }
    ERR_ZONE_REQUIRED: { description: No transaction is open on the ledger's connection. }
schema:
  type: object
  required: [ledger, invoke]
  additionalProperties: false
  x-telo-requires-zone:
    zone: Sql.Transaction
    key: /ledger/connection
    reason: the key and the body's writes could commit without each other
  properties:
    ledger: { description: Where keys are recorded., x-telo-ref: { kind: Self.Ledger, use: dependency } }
    invoke:
      description: The body.
      x-telo-ref: { kind: Telo.Executable, use: call }
      x-telo-provides-zone:
        idempotent: a call after the commit finds the key, and does not reach the body
inputType:
  type: object
  required: [key]
  additionalProperties: false
  properties:
    key: { description: "What a retry has in common with the first call. Up to 128 characters of printable ASCII, without spaces.", type: string, minLength: 1, maxLength: 128, pattern: '^[!-~]+$' }
    fingerprint: { description: "Any value that describes the work, so that the key cannot be used for other work." }
    inputs: { description: The body's inputs., type: object, additionalProperties: true, x-telo-value-schema-from: /invoke/inputType }
outputType:
  type: object
  required: [executed]
  additionalProperties: false
  properties:
    executed: { description: Whether this call ran the body., type: boolean }
    result: { description: "The body's result, if it ran. It is not kept for later calls." }
