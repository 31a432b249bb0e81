kind: Telo.Application
metadata: { name: Tickets }
imports: { Sql: builtin:sql, SQLite: builtin:sqlite, Console: builtin:console }
targets:
  - !ref schema
  - !ref main
---
kind: SQLite.Connection
metadata: { name: db }
---
kind: SQLite.Schema
metadata: { name: schema }
connection: !ref db
migrations:
  001_seats: { statement: "CREATE TABLE seats (seat INTEGER PRIMARY KEY, guest TEXT)" }
---
# Both seats, or neither.
kind: Sql.Transaction
metadata: { name: bookPair }
connection: !ref db
inputs: { guest: !cel inputs.guest, seat: !cel inputs.seat }
steps:
  kind: Telo.Sequence
  steps:
    - name: left
      invoke: { kind: Sql.Command, connection: !ref db }
      inputs: { sql: !sql "INSERT INTO seats VALUES (${{ inputs.seat }}, ${{ inputs.guest }})" }
    - name: right
      invoke: { kind: Sql.Command, connection: !ref db }
      inputs: { sql: !sql "INSERT INTO seats VALUES (${{ inputs.seat }} + 1, ${{ inputs.guest }})" }
---
kind: Telo.Sequence
metadata: { name: main }
steps:
  - { name: first, invoke: !ref bookPair, inputs: { guest: Noor, seat: 2 } }
  - name: second
    try:
      - { name: book, invoke: !ref bookPair, inputs: { guest: Ivo, seat: 1 } }
    catch:
      - { name: sorry, invoke: !ref Console.writeLine, inputs: { output: !cel error.message } }
  - name: seats
    invoke: { kind: Sql.Selection, connection: !ref db, from: seats, orderBy: [{ column: seat }] }
  - { name: print, invoke: !ref Console.writeLine, inputs: { output: !cel json(steps.seats.result.rows) } }
