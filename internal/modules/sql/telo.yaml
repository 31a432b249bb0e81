kind: Telo.Library
metadata:
  name: SQL
  version: 0.31.4
  description: Runs queries, statements and transactions on a database that `sqlite` or `postgres` connects to.
exports:
  kinds: [Connection, Query, Command, Transaction, Selection, Enum, Table, Schema, Migration, Migrations]
---
kind: Telo.Abstract
metadata:
  name: Connection
  description: A database of any engine.
capability: Telo.Provider
---
kind: Telo.Definition
metadata:
  name: Query
  description: Runs a statement. Gives its `rows`, and their number as `rowCount`.
capability: Telo.Invocable
schema:
  type: object
  properties:
    connection:
      description: The database. The default is that of `transaction`.
      x-telo-ref: { kind: Self.Connection, use: dependency }
    transaction:
      description: Requires that every call comes through a transaction on the same connection.
      x-telo-ref: { kind: Self.Transaction, use: dependency }
      x-telo-requires-zone:
        zone: Self.Transaction
        key: [/connection, /transaction/connection]
        reason: the query would run outside any transaction
    inputs:
      description: What a call passes. Written here, it serves a call that passes no `sql`.
      type: object
      required: [sql]
      properties:
        sql: { description: "The statement. Under the tag `!sql`, its expressions are bound as values.", type: string }
        bindings: { description: "Values for placeholders written by hand: `?` on SQLite, `$1` on PostgreSQL.", type: array }
---
kind: Telo.Definition
metadata:
  name: Command
  description: Runs a statement. Gives any `rows` that it returns, and the number that it changed as `rowCount`.
capability: Telo.Invocable
schema:
  type: object
  properties:
    connection:
      description: The database. The default is that of `transaction`.
      x-telo-ref: { kind: Self.Connection, use: dependency }
    transaction:
      description: Requires that every call comes through a transaction on the same connection.
      x-telo-ref: { kind: Self.Transaction, use: dependency }
      x-telo-requires-zone:
        zone: Self.Transaction
        key: [/connection, /transaction/connection]
        reason: the statement would run outside any transaction
    inputs:
      description: What a call passes. Written here, it serves a call that passes no `sql`.
      type: object
      required: [sql]
      properties:
        sql: { description: "The statement. Under the tag `!sql`, its expressions are bound as values.", type: string }
        bindings: { description: "Values for placeholders written by hand: `?` on SQLite, `$1` on PostgreSQL.", type: array }
---
kind: Telo.Definition
metadata:
  name: Transaction
  description: Calls a resource, and keeps what its statements on the connection did only if it succeeds.
capability: Telo.Invocable
throws: { inherit: true, x-telo-since: 0.26.1 }
schema:
  type: object
  required: [connection, steps]
  properties:
    connection:
      description: The database. If a transaction is open on it already, this one is part of that.
      x-telo-ref: { kind: Self.Connection, use: dependency }
    steps:
      description: What to call, usually a sequence. Its result is the transaction's.
      x-telo-ref: { kind: Telo.Executable, use: call, inputs: /inputs }
      x-telo-provides-zone:
        key: /connection
        atomic: a rollback takes back every write made in here
        noSuspend: an open transaction cannot outlive its process
    inputs:
      description: The inputs of `steps`. Expressions see the call's own as `inputs`.
      type: object
      additionalProperties: true
      x-telo-context: { type: object, properties: { inputs: {} } }
---
kind: Telo.Definition
metadata:
  name: Selection
  description: A SELECT that is put together from fields. Gives `rows` and `rowCount`.
capability: Telo.Invocable
schema:
  type: object
  required: [from]
  properties:
    connection:
      description: The database. The default is that of `transaction`.
      x-telo-ref: { kind: Self.Connection, use: dependency }
    transaction:
      description: Requires that every call comes through a transaction on the same connection.
      x-telo-ref: { kind: Self.Transaction, use: dependency }
      x-telo-requires-zone:
        zone: Self.Transaction
        key: [/connection, /transaction/connection]
        reason: the selection would run outside any transaction
    from: { description: The table., type: string, x-telo-eval: compile }
    columns:
      description: "Each a name, `{column, as}`, or `{expr, as}` with SQL in `expr`. The default is all."
      type: array
      x-telo-eval: compile
    distinct: { description: Leaves out repeated rows., type: boolean, x-telo-eval: compile }
    distinctOn:
      description: Keeps the first of the rows that agree in these columns. PostgreSQL only.
      type: array
      items: { type: string }
      x-telo-eval: compile
    where:
      description: >-
        Clauses that must all hold: `{column, op, value}`, `{column, op, ref}` to compare two columns,
        `{sql, bindings}` with `$1` for the first binding, `{and: [...]}`, `{or: [...]}` or `{not: ...}`.
        `op` is `eq`, `ne`, `lt`, `lte`, `gt`, `gte`, `like`, `ilike`, `in`, `is_null` or `is_not_null`.
        One whose `when` is false is left out.
      type: array
      items: { type: object }
      x-telo-context: &call { type: object, properties: { inputs: {} } }
    groupBy: { description: The columns to group by., type: array, items: { type: string }, x-telo-eval: compile }
    having:
      description: Clauses like those of `where`, for the groups.
      type: array
      items: { type: object }
      x-telo-context: *call
    orderBy:
      description: How to sort.
      type: array
      x-telo-eval: compile
      items:
        type: object
        properties:
          column: { description: What to sort by., type: string }
          direction: { description: The default is `asc`., type: string, enum: [asc, desc] }
    limit: { description: The most rows to give., x-telo-context: *call }
    offset: { description: How many rows to skip., x-telo-context: *call }
    inputType:
      description: The contract of the inputs, with their defaults.
      x-telo-ref: { kind: Telo.Type, use: schema }
    outputType:
      description: The contract of the result.
      x-telo-ref: { kind: Telo.Type, use: schema }
---
kind: Telo.Abstract
metadata:
  name: Enum
  description: The values that some columns may take. Each engine has its own kind.
capability: Telo.Provider
schema:
  type: object
  properties:
    typeName: { description: "Its name in the history, and in a database that has named types.", type: string }
    values: { description: "The values, in order.", type: array, minItems: 1, items: { type: string } }
    renamedFrom: { description: Its earlier `typeName`., type: string }
  x-telo-resource-rules:
    - code: SQL_ENUM_DUPLICATE_VALUE
      condition: !cel "self.values.all(label, self.values.exists_one(other, other == label))"
      message: has a value twice.
    - code: SQL_RENAME_FROM_SELF
      condition: !cel "!has(self.renamedFrom) || self.typeName != self.renamedFrom"
      message: has its own name as renamedFrom.
  x-telo-referrer-rules:
    - referrer: Self.Schema
      peers: /enums
      code: SQL_ENUM_RENAME_SOURCE_STILL_DECLARED
      condition: !cel "!has(self.renamedFrom) || peers.all(other, other.typeName != self.renamedFrom)"
      message: the enum is renamed from one that is still listed. Remove the old one.
    - referrer: Self.Schema
      peers: /enums
      code: SQL_ENUM_RENAME_SOURCE_CLAIMED_TWICE
      condition: !cel "!has(self.renamedFrom) || peers.all(other, !has(other.renamedFrom) || other.renamedFrom != self.renamedFrom)"
      message: another enum has the same renamedFrom.
---
kind: Telo.Abstract
metadata:
  name: Table
  description: A declared table. Each engine has its own kind, with its own column types.
capability: Telo.Provider
schema:
  type: object
  properties:
    table: { description: Its name in the database., type: string }
    renamedFrom: { description: Its earlier name., type: string }
    columns: { description: "The columns of its rows, by name.", type: object }
    internalColumns: { description: "More columns, which those who use the table do not see.", type: object }
    indexes: { description: "Its indexes, by name.", type: object }
    foreignKeys: { description: "Its foreign keys, by name.", type: object }
    checks: { description: "Conditions on each row, by name.", type: object }
    seeds:
      description: Rows that it must hold.
      type: object
      properties:
        key: { description: The columns that tell the rows apart., type: array }
        rows: { description: The rows., type: array }
  x-telo-resource-rules:
    - in: /internalColumns
      code: SQL_COLUMN_DECLARED_TWICE
      condition: !cel "!has(self.columns) || !(key in self.columns)"
      message: is in `columns` too. Keep one of the two.
    - in: /indexes
      code: SQL_INDEX_UNKNOWN_COLUMN
      condition: &known !cel "this.columns.all(name, name in self.?columns.orValue({}) || name in self.?internalColumns.orValue({}))"
      message: covers a column that the table does not declare.
    - in: /foreignKeys
      code: SQL_FOREIGN_KEY_UNKNOWN_COLUMN
      condition: *known
      message: starts from a column that the table does not declare.
    - in: /foreignKeys
      code: SQL_FOREIGN_KEY_ARITY_MISMATCH
      condition: !cel "size(this.references.columns) == size(this.columns)"
      message: must reference as many columns as it has.
    - in: /columns
      code: SQL_RENAME_FROM_SELF
      condition: &notItself !cel "!has(this.renamedFrom) || this.renamedFrom != key"
      message: has its own name as renamedFrom.
    - in: /columns
      code: SQL_RENAME_SOURCE_STILL_DECLARED
      condition: &retired !cel >-
        !has(this.renamedFrom) || !(this.renamedFrom in self.?columns.orValue({}) || this.renamedFrom in self.?internalColumns.orValue({}))
      message: is renamed from a column that is still declared. Remove the old one.
    - in: /internalColumns
      code: SQL_INTERNAL_COLUMN_RENAME_FROM_SELF
      condition: *notItself
      message: has its own name as renamedFrom.
    - in: /internalColumns
      code: SQL_INTERNAL_COLUMN_RENAME_SOURCE_STILL_DECLARED
      condition: *retired
      message: is renamed from a column that is still declared. Remove the old one.
    - code: SQL_COMPOSITE_PRIMARY_KEY
      condition: !cel >-
        size(self.?columns.orValue({}).filter(name, self.columns[name].?primaryKey.orValue(false))) +
        size(self.?internalColumns.orValue({}).filter(name, self.internalColumns[name].?primaryKey.orValue(false))) < 2
      message: has primaryKey on several columns. Create a table with such a key in a migration.
    - code: SQL_TABLE_RENAME_FROM_SELF
      condition: !cel "!has(self.renamedFrom) || self.table != self.renamedFrom"
      message: has its own name as renamedFrom.
    - in: /seeds/key
      code: SQL_SEED_KEY_UNKNOWN_COLUMN
      condition: !cel "this in self.?columns.orValue({})"
      message: is not among the table's `columns`.
    - in: /seeds/rows
      code: SQL_SEED_ROW_MISSING_KEY
      condition: !cel "self.seeds.key.all(name, name in this)"
      message: lacks a value for a column of the seeds' key.
  x-telo-referrer-rules:
    - referrer: Self.Schema
      peers: /enums
      code: SQL_ENUM_NOT_DECLARED
      condition: !cel >-
        self.?columns.orValue({}).all(name, type(self.columns[name].type) == string ||
          peers.exists(listed, listed.metadata.name == self.columns[name].type.name)) &&
        self.?internalColumns.orValue({}).all(name, type(self.internalColumns[name].type) == string ||
          peers.exists(listed, listed.metadata.name == self.internalColumns[name].type.name))
      message: the table has a column of an enum that is not in the schema's `enums`. Add it there.
    - referrer: Self.Schema
      peers: /tables
      code: SQL_TABLE_RENAME_SOURCE_STILL_DECLARED
      condition: !cel "!has(self.renamedFrom) || peers.all(other, other.table != self.renamedFrom)"
      message: the table is renamed from one that is still listed. Remove the old one.
    - referrer: Self.Schema
      peers: /tables
      code: SQL_TABLE_RENAME_SOURCE_CLAIMED_TWICE
      condition: !cel "!has(self.renamedFrom) || peers.all(other, !has(other.renamedFrom) || other.renamedFrom != self.renamedFrom)"
      message: another table has the same renamedFrom.
---
kind: Telo.Abstract
metadata:
  name: Schema
  description: Makes a database match its declared tables. Each engine has its own kind.
capability: Telo.Runnable
schema:
  type: object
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
    enums:
      description: The enums that it owns.
      type: array
      items:
        x-telo-ref: { kind: Self.Enum, use: dependency }
    version:
      description: The application's release, usually `module.version`. `reclaim` counts these.
      type: string
      x-telo-eval: compile
    ledger:
      description: >-
        Keeps the history in the tables `telo_schema_<ledger>_*`, not `telo_schema_*`. Schemas that share a
        namespace each need their own. Under a new name, every migration runs again.
      type: string
      pattern: '^[a-z][a-z0-9_]*$'
    reclaim: { description: When what is no longer declared may be dropped., type: object }
  x-telo-resource-rules:
    - code: SQL_RECLAIM_DURATION_DISABLED
      severity: warning
      condition: !cel "!has(self.reclaim) || !string(self.reclaim.afterDuration).matches('^ *([0.]+ *[a-zµ]* *)+$')"
      message: has reclaim.afterDuration at zero, so a few quick releases are enough to drop data.
status:
  type: object
  properties:
    version: { description: The version that was recorded., type: string }
    digest: { description: A hash of the declared tables., type: string }
    sequence: { description: The version's place in the history., type: integer }
    migrationsApplied: { description: "The migrations that this run applied, in order.", type: array, items: &text { type: string } }
    orphanedMigrations: { description: Applied migrations that are no longer declared., type: array, items: *text }
    tombstoned: { description: "What this run found to be no longer declared, and kept.", type: array, items: *text }
    revived: { description: What was waiting to be dropped and is declared again., type: array, items: *text }
    inertRenames: { description: What has a `renamedFrom` that has done its work and can go., type: array, items: *text }
    retainedEnumValues: { description: "Values that are no longer declared and are kept, such as `mood.sad`.", type: array, items: *text }
    reclaimed: { description: What this run dropped., type: array, items: *text }
    pendingReclamation:
      description: What is kept although it is no longer declared.
      type: array
      items:
        type: object
        properties:
          object: { description: "Such as `column users.nick`.", type: string }
          missingSinceVersion: { description: The first version without it., type: string }
          versionsRemaining: { description: Versions still to wait for. Null without `reclaim`., type: [integer, "null"] }
          msRemaining: { description: Milliseconds still to wait. Null without `reclaim`., type: [integer, "null"] }
          eligible: { description: Whether both waits are over., type: boolean }
          unreclaimable: { description: "Why the engine cannot drop it, if so.", type: [string, "null"] }
---
kind: Telo.Definition
metadata:
  name: Migration
  description: Before 0.22, one migration, which every `Migrations` of the same module takes in. Prefer that kind's own map.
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
  description: Before 0.22, applies the migrations that the table `migrations` does not list yet, all in one transaction.
capability: Telo.Runnable
schema:
  type: object
  required: [connection]
  properties:
    connection:
      description: The database to change.
      x-telo-ref: { kind: Self.Connection, use: dependency }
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
