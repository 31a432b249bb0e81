kind: Telo.Application
metadata: { name: Logins }
imports:
  RateLimit: builtin:rate-limit
  Memory: builtin:cache-memory
  Console: builtin:console
targets:
  - name: first
    invoke: !ref attempts
    inputs: { key: ann }
  - name: second
    invoke: !ref attempts
    inputs: { key: ann }
  - invoke: !ref Console.writeLine
    inputs: { output: !interpolate "allowed: ${{ steps.first.result.allowed }}, then ${{ steps.second.result.allowed }}" }
---
kind: Memory.Store
metadata: { name: counts }
---
kind: RateLimit.Guard
metadata: { name: attempts }
store: !ref counts
limit: 1
window: 1m
