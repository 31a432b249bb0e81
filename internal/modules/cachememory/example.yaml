kind: Telo.Application
metadata: { name: Crowded }
imports:
  Cache: builtin:cache
  Memory: builtin:cache-memory
  Console: builtin:console
targets:
  - invoke: !ref put
    inputs: { key: old, value: 1 }
  - invoke: !ref put
    inputs: { key: new, value: 2 }
  - name: old
    invoke: !ref get
    inputs: { key: old }
  - invoke: !ref Console.writeLine
    inputs: { output: !interpolate "The older entry is a ${{ steps.old.result.state }}" }
---
kind: Memory.Store
metadata: { name: store }
maxEntries: 1
---
kind: Cache.Entry
metadata: { name: put }
store: !ref store
ttl: 1m
---
kind: Cache.Lookup
metadata: { name: get }
store: !ref store
