kind: Telo.Library
metadata:
  name: SqlRepository
  version: 0.10.3
  description: The `sql-repository` module before 0.11, which takes a table by its name.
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
    table: { description: The table's name., type: string }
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
    table: { description: The table's name., type: string }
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
    table: { description: The table's name., type: string }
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
    table: { description: The table's name., type: string }
