kind: Telo.Library
metadata:
  name: DurableJournalFile
  version: 0.9.2
  description: A journal for workflows in a folder. It serves the processes of one machine.
imports:
  DurableLocal: builtin:durable-local
exports:
  kinds: [Journal]
---
kind: Telo.Definition
metadata:
  name: Journal
  description: Keeps each run in a file, which reaches the disk before each step begins.
capability: Telo.Provider
extends: DurableLocal.Journal
schema:
  type: object
  required: [directory]
  additionalProperties: false
  properties:
    directory:
      description: A folder for this journal alone. It is made if it is missing.
      type: string
      x-telo-type: { name: Telo.HostPath, entry: directory }
      x-telo-since: 0.9.0
      x-telo-eval: compile
