kind: Telo.Application
metadata: { name: Invoices }
imports:
  Kv: builtin:kv-store-sql
  SQLite: builtin:sqlite
  Idempotency: builtin:idempotency
  Run: builtin:run
  Console: builtin:console
targets:
  - !ref main
---
kind: Kv.Store
metadata: { name: sent }
connection: { kind: SQLite.Connection }
---
kind: Idempotency.Once
metadata: { name: send }
store: !ref sent
claimTtl: 30s
ttl: 24h
invoke: !ref Console.writeLine
---
kind: Run.Iteration
metadata: { name: main }
collection: [A-1, A-2, A-1]
steps:
  - name: send
    invoke: !ref send
    inputs: { key: !cel item, inputs: { output: !interpolate "Sent invoice ${{ item }}" } }
