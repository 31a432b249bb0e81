kind: Telo.Application
metadata: { name: OneStore }
imports:
  Idempotency: builtin:idempotency
  Lease: builtin:lease
  Memory: builtin:kv-store-memory
  Console: builtin:console
targets:
  - invoke: !ref once
    inputs: { key: welcome, inputs: { output: Sent once } }
  - invoke: !ref alone
    inputs: { key: cleanup, inputs: { output: Ran alone } }
---
# Any kind that extends KeyValueStore.Store fits here.
kind: Memory.Store
metadata: { name: store }
---
kind: Idempotency.Once
metadata: { name: once }
store: !ref store
claimTtl: 30s
ttl: 24h
invoke: !ref Console.writeLine
---
kind: Lease.Critical
metadata: { name: alone }
store: !ref store
ttl: 1m
invoke: !ref Console.writeLine
