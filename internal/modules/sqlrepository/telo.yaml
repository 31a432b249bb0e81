kind: Telo.Library
metadata:
  name: SqlRepository
  version: 0.21.4
  description: Reads and writes the rows of a declared table, with no SQL to write.
imports:
  Sql: builtin:sql
exports:
  kinds: [Read, Create, Update, Delete]
---
kind: Telo.Definition
metadata:
  name: Read
  description: Gives the `rows` that match `filters`, or all of them, and their `rowCount`.
capability: Telo.Invocable
schema:
  type: object
  required: [connection, table]
  properties:
    connection:
      description: The database.
      x-telo-ref: { kind: Sql.Connection, use: dependency }
    table:
      description: The table, whose columns type the calls. Before 0.11, its name.
      anyOf: [{ x-telo-ref: { kind: Sql.Table, use: dependency } }, { type: string }]
inputType:
  type: object
  properties:
    filters:
      description: The values that a row must all have, by column.
      x-telo-schema-projection-from: /table
outputType:
  type: object
  properties:
    rows:
      description: The rows, with their declared columns.
      type: array
      items: { x-telo-schema-projection-from: /table }
    rowCount: { description: How many there are., type: integer }
---
kind: Telo.Definition
metadata:
  name: Create
  description: Adds the row in `data`. Gives `rowCount`.
capability: Telo.Invocable
schema:
  type: object
  required: [connection, table]
  properties:
    connection:
      description: The database.
      x-telo-ref: { kind: Sql.Connection, use: dependency }
    table:
      description: The table, whose columns type the calls. Before 0.11, its name.
      anyOf: [{ x-telo-ref: { kind: Sql.Table, use: dependency } }, { type: string }]
inputType:
  type: object
  required: [data]
  properties:
    data:
      description: The values to write, by column.
      minProperties: 1
      x-telo-schema-projection-from: /table
---
kind: Telo.Definition
metadata:
  name: Update
  description: Sets the columns in `data` in the rows that match `filters`. Gives their `rowCount`.
capability: Telo.Invocable
schema:
  type: object
  required: [connection, table]
  properties:
    connection:
      description: The database.
      x-telo-ref: { kind: Sql.Connection, use: dependency }
    table:
      description: The table, whose columns type the calls. Before 0.11, its name.
      anyOf: [{ x-telo-ref: { kind: Sql.Table, use: dependency } }, { type: string }]
inputType:
  type: object
  required: [data, filters]
  properties:
    data:
      description: The values to write, by column.
      minProperties: 1
      x-telo-schema-projection-from: /table
    filters:
      description: The values that a row must all have, by column.
      minProperties: 1
      x-telo-schema-projection-from: /table
---
kind: Telo.Definition
metadata:
  name: Delete
  description: Removes the rows that match `filters`. Gives their `rowCount`.
capability: Telo.Invocable
schema:
  type: object
  required: [connection, table]
  properties:
    connection:
      description: The database.
      x-telo-ref: { kind: Sql.Connection, use: dependency }
    table:
      description: The table, whose columns type the calls. Before 0.11, its name.
      anyOf: [{ x-telo-ref: { kind: Sql.Table, use: dependency } }, { type: string }]
inputType:
  type: object
  required: [filters]
  properties:
    filters:
      description: The values that a row must all have, by column.
      minProperties: 1
      x-telo-schema-projection-from: /table
