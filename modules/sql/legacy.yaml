kind: Telo.Library
metadata:
  name: SQL
  version: 0.21.3
  description: The `sql` module before 0.22, which has migrations of its own and no declared tables.
imports:
  Sql: builtin:sql
exports:
  kinds: [Sql.Connection, Sql.Query, Sql.Command, Sql.Transaction, Sql.Selection, Migration, Migrations]
---
kind: Telo.Definition
metadata:
  name: Migration
  description: One migration, which every `Migrations` of the same module takes in. Prefer that kind's own map.
  deprecated:
    reason: Move it into the `migrations` map, under its `version`.
    replacedBy: Self.Migrations
capability: Telo.Provider
schema:
  type: object
  required: [sql]
  properties:
    version: { description: The key that it is recorded under. The default is the resource's name., type: string }
    sql: { description: "Statements, separated by semicolons.", type: string }
---
kind: Telo.Definition
metadata:
  name: Migrations
  description: Applies the migrations that the table `migrations` does not list yet, all in one transaction.
capability: Telo.Runnable
schema:
  type: object
  required: [connection]
  properties:
    connection:
      description: The database to change.
      x-telo-ref: { kind: Sql.Connection, use: dependency }
    migrations:
      description: The changes, run in the order of their keys. One whose key changes runs again.
      type: object
      x-telo-eval: compile
      propertyNames: { pattern: '^[A-Za-z0-9_.-]+$' }
      additionalProperties:
        type: object
        oneOf: [{ required: [statement] }, { required: [statements] }]
        properties:
          statement: { description: The SQL to run., type: string }
          statements: { description: "Several pieces of SQL, run in turn.", type: array, minItems: 1, items: { type: string } }
