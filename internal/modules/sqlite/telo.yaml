kind: Telo.Library
metadata:
  name: SQLite
  version: 0.14.4
  description: Opens a SQLite database, in a file or in memory, and creates and migrates its tables. Run statements on it with `sql`.
imports:
  Sql: builtin:sql
exports:
  kinds: [Connection, Enum, Table, Schema]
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
      anyOf:
        - const: ":memory:"
        - { type: string, x-telo-type: { name: Telo.HostPath, entry: file }, x-telo-since: 0.6.0 }
---
kind: Telo.Definition
metadata:
  name: Enum
  description: The values that some columns may take. Each of them gets a `CHECK` for it.
capability: Telo.Provider
extends: Sql.Enum
schema:
  type: object
  required: [typeName, baseType, values]
  additionalProperties: false
  properties:
    typeName: { description: Its name in the history., type: string, pattern: &name '^[A-Za-z_][A-Za-z0-9_]*$' }
    baseType: { description: The type of its columns., type: string, enum: [integer, real, text, blob, numeric] }
    values: { description: "The values.", type: array, minItems: 1, items: { type: string, minLength: 1 } }
    renamedFrom: { description: Its earlier `typeName`., type: string, pattern: *name }
---
kind: Telo.Definition
metadata:
  name: Table
  description: A table as it should be. The `Schema` that lists it makes it so.
capability: Telo.Provider
extends: Sql.Table
x-telo-schema-projection:
  entries: /columns
  key: type
  nullable: nullable
  array: array
  reference: { from: values, keyword: enum, baseFrom: baseType }
  neverNull: { fields: [primaryKey, identity], x-telo-since: 0.8.0 }
schema:
  type: object
  required: [table, columns]
  additionalProperties: false
  if: { not: { required: [internalColumns] } }
  then: { properties: { columns: { minProperties: 1 } } }
  properties:
    table: { description: Its name in the database., type: string, minLength: 1 }
    renamedFrom: { description: "Its earlier name. The table is renamed in place, so a release that still runs loses it.", type: string }
    columns:
      description: The columns of its rows, by name. It may be empty beside `internalColumns`.
      type: object
      propertyNames: &name { pattern: '^[A-Za-z_][A-Za-z0-9_]*$' }
      additionalProperties: &column
        type: object
        required: [type]
        additionalProperties: false
        not: { required: [default, defaultExpression] }
        allOf:
          - if: { required: [primaryKey, nullable], properties: { primaryKey: { const: true }, nullable: { const: true } } }
            then: false
          - if: { required: [identity, nullable], properties: { nullable: { const: true } } }
            then: false
        properties:
          type:
            description: What it holds. It may also be a reference to an `Enum` that the schema lists.
            type: string
            allOf: [{ x-telo-ref: { kind: Self.Enum, use: dependency } }]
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
    internalColumns:
      description: More columns, written like `columns`. Repositories, collections and seeds do not see them.
      type: object
      minProperties: 1
      propertyNames: *name
      additionalProperties: *column
    checks:
      description: Conditions on each row, by name. SQLite takes them only when it creates the table.
      type: object
      propertyNames: *name
      additionalProperties:
        type: object
        required: [expression]
        additionalProperties: false
        properties:
          expression: { description: SQL that must not be false., type: string, minLength: 1 }
    seeds:
      description: Rows that each run of the schema puts in the table.
      type: object
      required: [key, rows]
      additionalProperties: false
      properties:
        key: { description: The columns that tell the rows apart., type: array, minItems: 1, items: { type: string } }
        when: { description: "If it is false, the rows count as no longer declared.", type: boolean, x-telo-eval: compile }
        rows:
          description: Each sets the columns that it names, and leaves the others as they are.
          type: array
          items: { type: object, x-telo-schema-projection-from: "" }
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
    When run, applies `prepare`, creates what its tables lack, writes their seeds, and applies `migrations`. What is
    no longer declared is kept until `reclaim` allows dropping it.
capability: Telo.Runnable
extends: Sql.Schema
schema:
  type: object
  required: [connection]
  additionalProperties: false
  dependencies: { reclaim: [version] }
  not: { required: [prepare, beforeMigrations] }
  properties:
    connection:
      description: The database.
      x-telo-ref: { kind: Self.Connection, use: dependency }
    tables:
      description: Its tables, in any order.
      type: array
      items:
        x-telo-ref: { kind: Self.Table, use: dependency }
    enums:
      description: The enums that it owns. It must list those of its columns.
      type: array
      items:
        x-telo-ref: { kind: Self.Enum, use: dependency }
    reclaim:
      description: Allows dropping what is no longer declared, once both waits are over. Without it nothing is dropped.
      type: object
      required: [afterVersions, afterDuration]
      additionalProperties: false
      properties:
        afterVersions:
          description: How many later versions must have run. Going back to an earlier one starts both waits again.
          type: integer
          minimum: 1
        afterDuration:
          description: How long to wait, such as `30d`, by the database's clock.
          type: string
          pattern: '^\s*\d+(\.\d+)?\s*(ms|s|m|h|d)\s*$'
          x-telo-type: Telo.Duration
          x-telo-since: 0.14.0
          minimum: 0
    prepare:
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
    beforeMigrations:
      description: The earlier name of `prepare`.
      type: object
      x-telo-eval: compile
      propertyNames: *key
      additionalProperties: *migration
