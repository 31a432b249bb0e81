kind: Telo.Library
metadata:
  name: KeyValueStoreMemory
  version: 0.8.2
  description: Keeps the records of `kv-store`, such as leases and sessions, in the application's memory, so it needs no server.
imports:
  KvStore: builtin:kv-store
exports:
  kinds: [Store]
---
kind: Telo.Definition
metadata:
  name: Store
  description: Keeps records in memory. Each replica and each revision has its own, and starts empty.
capability: Telo.Provider
extends: KvStore.Store
schema:
  type: object
  additionalProperties: false
  properties:
    maxEntries:
      description: How many live records fit. One more fails with `ERR_STORE_FULL`, since none may be dropped.
      type: integer
      minimum: 1
      default: 100000
