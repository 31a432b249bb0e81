kind: Telo.Application
metadata: { name: Prices }
imports:
  Cache: builtin:cache
  Memory: builtin:cache-memory
  Console: builtin:console
targets:
  - name: first
    invoke: !ref price
    inputs: { key: tea }
  - name: second
    invoke: !ref price
    inputs: { key: tea }
  - invoke: !ref Console.writeLine
    inputs: { output: !interpolate "${{ steps.first.result.state }}, then ${{ steps.second.result.state }}: ${{ steps.second.result.value }}" }
---
kind: Memory.Store
metadata: { name: store }
---
kind: Cache.View
metadata: { name: price }
store: !ref store
ttl: 5m
invoke: !ref quote
---
kind: Telo.Value
metadata: { name: quote }
value: !interpolate "${{ inputs.key }} costs 3"
