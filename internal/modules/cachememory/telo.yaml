kind: Telo.Library
metadata:
  name: CacheMemory
  version: 0.11.1
  description: Keeps the entries of `cache` in the application's memory, so it needs no server.
imports:
  Cache: builtin:cache
exports:
  kinds: [Store]
---
kind: Telo.Definition
metadata:
  name: Store
  description: Keeps entries in memory. Each replica and each revision has its own, and starts empty.
capability: Telo.Provider
extends: Cache.Store
schema:
  type: object
  additionalProperties: false
  properties:
    maxEntries:
      description: How many entries fit. The one written longest ago makes room for a new one. The counters of `rate-limit` do not count.
      type: integer
      minimum: 1
      default: 10000
