kind: Telo.Library
metadata:
  name: Postgres
  version: 0.12.1
  description: Connects to PostgreSQL, and creates and migrates its tables. Run statements on it with `sql`.
imports:
  Sql: builtin:sql
exports:
  kinds: [DatabaseAccess, Connection, Enum, Table, Schema]
---
kind: Telo.NeedType
metadata:
  name: DatabaseAccess
  description: >-
    Where a database is, and how to sign in. A need of this type may ask for a range of server versions, and for the
    features `pgvector` and `postgis`.
version: semver
features: [pgvector, postgis]
required: [url]
fields:
  url:
    description: Such as `postgres://user:password@host:5432/database?sslmode=verify-full`.
    x-telo-type: { name: Telo.Url, scheme: { enum: [postgres, postgresql] } }
    x-telo-sensitive: true
---
kind: Telo.Definition
metadata:
  name: Connection
  description: A pool of connections to a PostgreSQL database. Its init fails while the server cannot be reached.
capability: Telo.Provider
extends: Sql.Connection
schema:
  type: object
  additionalProperties: false
  properties:
    access:
      description: The database, as a need or as a resource with `fields`. Init fails with `ERR_NEED_UNMET` if the server is not what the need asks for.
      x-telo-ref: { kind: Self.DatabaseAccess, use: dependency, observes: [version, features] }
    connectionString:
      description: In place of `access`, before 0.9 or without a pin. It is a URL, or settings such as `host=db user=app`.
      type: string
    pool:
      description: How connections are kept.
      type: object
      additionalProperties: false
      properties:
        min: { description: So many stay open., type: integer, default: 1 }
        max: { description: No more than these are opened., type: integer, default: 10 }
        idleTimeoutMs: { description: "Closes one past `min` that has been unused this long. The default is 10 seconds, and 0 is never.", type: integer }
        connectionTimeoutMs: { description: "How long a statement waits for one. By default only opening one is bounded, at 30 seconds.", type: integer }
        maxLifetimeMs: { description: Replaces one that is this old., type: integer, minimum: 0 }
        healthCheckMs:
          description: How often the pool is brought back to `min`. Unless it is 0, a connection that has been idle is tested before use.
          type: integer
          minimum: 0
          default: 60000
---
kind: Telo.Definition
metadata:
  name: Enum
  description: An enum type. The `Schema` that lists it creates it, and adds new values to it.
capability: Telo.Provider
extends: Sql.Enum
schema:
  type: object
  required: [typeName, values]
  additionalProperties: false
  properties:
    typeName: { description: Its name in the database., type: string, pattern: &name '^[A-Za-z_][A-Za-z0-9_]*$' }
    values: { description: "The values, in the order in which they sort.", type: array, minItems: 1, items: { type: string, minLength: 1 } }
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
  reference: { from: values, keyword: enum, base: { type: string } }
  neverNull: { fields: [primaryKey, identity], x-telo-since: 0.6.0 }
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
            enum: [text, varchar, char, citext, uuid, json, jsonb, boolean, smallint, integer, bigint, numeric,
              real, doublePrecision, date, time, timestamp, timestamptz, interval, bytea, inet, cidr, macaddr,
              tsvector]
            x-telo-schema-map:
              text: { type: string }
              varchar: { type: string }
              char: { type: string }
              citext: { type: string }
              uuid: { type: string }
              json: {}
              jsonb: {}
              boolean: { type: boolean }
              smallint: { type: integer }
              integer: { type: integer }
              bigint: { type: integer }
              numeric: { type: [number, string] }
              real: { type: number }
              doublePrecision: { type: number }
              date: { type: string }
              time: { type: string }
              timestamp: { type: string }
              timestamptz: { type: string }
              interval: { type: string }
              bytea: { x-telo-type: Telo.Bytes }
              inet: { type: string }
              cidr: { type: string }
              macaddr: { type: string }
              tsvector: { type: string }
          length: { description: The most characters in a `varchar` or a `char`., type: integer, minimum: 1 }
          precision: { description: The digits of a `numeric`., type: integer, minimum: 1 }
          scale: { description: How many of those come after the point., type: integer, minimum: 0 }
          array: { description: Holds a list of `type`., type: boolean, default: false }
          nullable: { description: "Whether it may be null. By default it may, unless it is the key or an identity.", type: boolean }
          primaryKey: { description: Makes it the table's key., type: boolean, default: false }
          unique: { description: Refuses a value that another row has., type: boolean, default: false }
          identity:
            description: Numbers the rows. With `by default`, a row may bring its own number.
            type: string
            enum: [always, by default]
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
      description: Conditions on each row, by name.
      type: object
      propertyNames: *name
      additionalProperties:
        type: object
        required: [expression]
        additionalProperties: false
        properties:
          expression: { description: SQL that must not be false., type: string, minLength: 1 }
          validate:
            description: With `deferred`, the check holds for new rows at once, and the next run tests the old ones.
            type: string
            enum: [immediate, deferred]
            default: immediate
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
          method: { description: The sort of index., type: string, enum: [btree, gin, gist, hash, brin, spgist] }
          where: { description: SQL that picks the rows to index., type: string }
    foreignKeys:
      description: Its foreign keys, by name.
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
    schema: { description: The namespace of its tables and its history. It is made if missing., type: string, default: public }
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
    extensions:
      description: Extensions to install in its namespace, if the database lacks them. None is ever dropped.
      type: array
      items: { type: string, pattern: '^[A-Za-z_][A-Za-z0-9_-]*$' }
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
          x-telo-since: 0.12.0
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
