kind: Telo.Library
metadata:
  name: SQLite
  version: 0.2.1
  description: SQLite databases, in a file or in memory, and their tables.
imports:
  Sql: builtin:sql
exports:
  kinds: [Connection, Table, Schema]
---
kind: Telo.Definition
metadata:
  name: Connection
  description: A SQLite database. Statements and transactions take turns on it.
capability: Telo.Provider
extends: Sql.Connection
schema:
  type: object
  properties:
    file:
      description: Its path. The file and its folders are made if missing. The default, `:memory:`, lasts until the application stops.
      type: string
---
kind: Telo.Definition
metadata:
  name: Table
  description: A table as it should be. The `Schema` that lists it makes it so.
capability: Telo.Provider
extends: Sql.Table
x-telo-schema-projection: { entries: /columns, key: type, nullable: nullable, array: array }
schema:
  type: object
  required: [table, columns]
  additionalProperties: false
  properties:
    table: { description: Its name in the database., type: string, minLength: 1 }
    columns:
      description: Its columns, by name.
      type: object
      minProperties: 1
      propertyNames: { pattern: '^[A-Za-z_][A-Za-z0-9_]*$' }
      additionalProperties:
        type: object
        required: [type]
        additionalProperties: false
        not: { required: [default, defaultExpression] }
        allOf:
          - if: { required: [primaryKey, nullable], properties: { primaryKey: { const: true }, nullable: { const: true } } }
            then: false
        properties:
          type:
            description: What it holds.
            type: string
            enum: [integer, real, text, blob, numeric]
            x-telo-schema-map:
              integer: { type: integer }
              real: { type: number }
              text: { type: string }
              blob: { x-telo-type: Telo.Bytes }
              numeric: { type: number }
          nullable: { description: "Whether it may be null. By default it may, unless it is the key or an identity.", type: boolean }
          primaryKey: { description: Makes it the table's key., type: boolean, default: false }
          unique: { description: Refuses a value that another row has., type: boolean, default: false }
          identity: { description: "Numbers an integer key, and never uses a number twice.", type: string, enum: [always] }
          default: { description: The value for a row that gives none. }
          defaultExpression: { description: "SQL that computes that value, in place of `default`.", type: string }
          renamedFrom:
            description: Its earlier name. That column is copied once, and kept like any that is no longer declared.
            type: string
    indexes:
      description: Its indexes, by name.
      type: object
      additionalProperties:
        type: object
        required: [columns]
        additionalProperties: false
        properties:
          columns: &columns { description: "The columns, in order.", type: array, minItems: 1, items: { type: string } }
          unique: { description: Refuses two rows that agree in them., type: boolean, default: false }
          where: { description: SQL that picks the rows to index., type: string }
    foreignKeys:
      description: Its foreign keys, by name. SQLite takes them only when it creates the table.
      type: object
      additionalProperties:
        type: object
        required: [columns, references]
        additionalProperties: false
        properties:
          columns: *columns
          references:
            description: What they point to.
            type: object
            required: [table, columns]
            additionalProperties: false
            properties:
              table:
                description: A table of the same schema.
                x-telo-ref: { kind: Self.Table, use: schema }
              columns: *columns
          onDelete:
            description: What happens here when the row pointed to is deleted.
            type: string
            enum: &actions [cascade, restrict, set null, set default, no action]
          onUpdate: { description: What happens here when its key changes., type: string, enum: *actions }
---
kind: Telo.Definition
metadata:
  name: Schema
  description: >-
    When run, applies `beforeMigrations`, creates what its tables lack, and applies `migrations`. What is no
    longer declared is kept until `reclaim` allows dropping it.
capability: Telo.Runnable
extends: Sql.Schema
schema:
  type: object
  required: [connection]
  additionalProperties: false
  dependencies: { reclaim: [version] }
  properties:
    connection:
      description: The database.
      x-telo-ref: { kind: Self.Connection, use: dependency }
    tables:
      description: Its tables, in any order.
      type: array
      items:
        x-telo-ref: { kind: Self.Table, use: dependency }
    beforeMigrations:
      description: Like `migrations`, but before the tables are compared. An entry can move between the two.
      type: object
      x-telo-eval: compile
      propertyNames: &key { pattern: '^[A-Za-z0-9_.-]+$' }
      additionalProperties: &migration
        type: object
        oneOf: [{ required: [statement] }, { required: [statements] }]
        properties:
          statement: { description: The SQL to run., type: string }
          statements: { description: "Several pieces of SQL, run in turn.", type: array, minItems: 1, items: { type: string } }
    migrations:
      description: Changes that are each made once, whole or not at all, in the order of their keys.
      type: object
      x-telo-eval: compile
      propertyNames: *key
      additionalProperties: *migration
