kind: Telo.Application
metadata: { name: Import }
imports:
  Lease: builtin:lease
  Memory: builtin:kv-store-memory
  Timer: builtin:timer
  Console: builtin:console
targets:
  - invoke: !ref job
    inputs: { key: catalog, holder: ann, inputs: { duration: 1h } }
  - name: second
    invoke: !ref job
    inputs: { key: catalog, holder: bob, inputs: { duration: 1h } }
  - invoke: !ref Console.writeLine
    inputs: { output: !interpolate "Busy: ${{ steps.second.result.holder }} has the lease" }
  - invoke: !ref job
    inputs: { op: cancel, key: catalog }
---
kind: Memory.Store
metadata: { name: store }
---
kind: Lease.Critical
metadata: { name: job }
store: !ref store
ttl: 2h
detach: true
invoke: { kind: Timer.Delay }
