kind: Telo.Application
metadata: { name: Payment }
imports:
  Idempotency: builtin:idempotency
  Memory: builtin:kv-store-memory
  Console: builtin:console
targets:
  - invoke: !ref once
    inputs: { key: order-17, inputs: { output: Charged } }
  - name: retry
    invoke: !ref once
    inputs: { key: order-17, inputs: { output: Charged } }
  - invoke: !ref Console.writeLine
    inputs: { output: !interpolate "The retry was ${{ steps.retry.result.state }}" }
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
