kind: Telo.Application
metadata: { name: LocalLease }
imports:
  Lease: builtin:lease
  Memory: builtin:kv-store-memory
  Console: builtin:console
targets:
  - invoke: !ref alone
    inputs: { key: cleanup, inputs: { output: Ran alone in this process } }
---
kind: Memory.Store
metadata: { name: store }
maxEntries: 1000
---
kind: Lease.Critical
metadata: { name: alone }
store: !ref store
ttl: 1m
invoke: !ref Console.writeLine
