kind: Telo.Library
metadata:
  name: DurableJournalPostgres
  version: 0.14.0
  description: Keeps the runs of durable workflows in PostgreSQL, so that any replica can go on with them.
imports:
  DurableLocal: builtin:durable-local
  Postgres: builtin:postgres
exports:
  kinds: [Journal]
---
kind: Telo.Definition
metadata:
  name: Journal
  description: Keeps a row for each run, and one for each of its records. All that share the tables share the runs.
capability: Telo.Provider
extends: DurableLocal.Journal
schema:
  type: object
  required: [connection]
  additionalProperties: false
  properties:
    connection:
      description: The database. Steps inside a transaction on this connection are recorded in that transaction.
      x-telo-ref: { kind: Postgres.Connection, use: dependency }
    table:
      description: The tables are `<table>_runs` and `<table>_entries`. Past 49 characters, PostgreSQL would cut the names of their indexes.
      type: string
      pattern: '^[A-Za-z_][A-Za-z0-9_]*$'
      maxLength: 49
      default: telo_durable
      x-telo-eval: compile
    createTable:
      description: Whether to make the tables if they are missing. Turn it off if your own migrations make them.
      type: boolean
      default: true
      x-telo-eval: compile
    notifyChannel:
      description: The channel on which processes tell each other that a run is due. The default is `<table>_wake`.
      type: string
      minLength: 1
      maxLength: 63
      x-telo-eval: compile
