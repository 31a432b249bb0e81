kind: Telo.Application
metadata: { name: Report }
imports:
  Schedule: builtin:scheduler
  Idempotency: builtin:idempotency
  Memory: builtin:kv-store-memory
  Timer: builtin:timer
  Console: builtin:console
targets:
  - !ref often
  # A real application is kept alive by its server.
  - invoke: { kind: Timer.Delay }
    inputs: { duration: 500ms }
---
# It ticks often, and the key lets only the first tick through.
kind: Schedule.Interval
metadata: { name: often }
every: 20ms
invoke: !ref once
inputs: { key: report, inputs: { output: Report sent } }
---
kind: Memory.Store
metadata: { name: store }
---
kind: Idempotency.Once
metadata: { name: once }
store: !ref store
claimTtl: 30s
ttl: 24h
invoke: !ref Console.writeLine
