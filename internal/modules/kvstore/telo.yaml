kind: Telo.Library
metadata:
  name: KeyValueStore
  version: 0.5.1
  description: The base of the key-value stores in which other modules keep leases, idempotency keys and sessions. To use one, import `kv-store-memory`, `kv-store-redis` or `kv-store-sql`.
exports:
  kinds: [Store]
---
kind: Telo.Abstract
metadata:
  name: Store
  description: Keeps each record until its time is up, never less, and decides every conditional write in one step.
capability: Telo.Provider
