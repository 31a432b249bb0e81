kind: Telo.Library
metadata:
  name: KeyValueStore
  version: 0.5.1
  description: What the stores behind leases and idempotency keys have in common.
exports:
  kinds: [Store]
---
kind: Telo.Abstract
metadata:
  name: Store
  description: Keeps each record until its time is up, never less, and decides every conditional write in one step.
capability: Telo.Provider
