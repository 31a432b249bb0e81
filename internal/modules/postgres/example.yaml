kind: Telo.Application
metadata: { name: Recipes }
imports: { Sql: builtin:sql, Postgres: builtin:postgres@0.12.1, Console: builtin:console }
needs:
  store: { kind: Postgres.DatabaseAccess, version: ">=14.0.0", env: { url: TELO_TEST_POSTGRES_URL } }
targets:
  - !ref schema
  - !ref main
---
kind: Postgres.Connection
metadata: { name: db }
access: !ref store
---
kind: Postgres.Table
metadata: { name: recipes }
table: recipes
columns:
  title: { type: varchar, length: 80, primaryKey: true }
  tags: { type: text, array: true }
indexes:
  recipesByTag: { columns: [tags], method: gin }
seeds:
  key: [title]
  rows: [{ title: Dal, tags: [vegan, quick] }]
---
kind: Postgres.Schema
metadata: { name: schema }
connection: !ref db
schema: kitchen
tables: [!ref recipes]
---
kind: Telo.Sequence
metadata: { name: main }
steps:
  - name: find
    invoke: { kind: Sql.Query, connection: !ref db }
    inputs: { sql: !sql "SELECT * FROM kitchen.recipes WHERE tags @> ${{ ['quick'] }}" }
  - { name: print, invoke: !ref Console.writeLine, inputs: { output: !cel json(steps.find.result.rows) } }
