kind: Telo.Library
metadata:
  name: CacheRedis
  version: 0.13.2
  description: Keeps the entries of `cache` in Redis, where replicas share them.
imports:
  Cache: builtin:cache
exports:
  kinds: [Store]
---
kind: Telo.Definition
metadata:
  name: Store
  description: Keeps entries and counters in Redis.
capability: Telo.Provider
extends: Cache.Store
schema:
  type: object
  required: [url]
  additionalProperties: false
  properties:
    url: { description: "`redis://user:password@host:port/database`, or `rediss://` for TLS.", type: string }
    fallback:
      description: A store to use while Redis is down. Without one, the boot and the calls fail meanwhile.
      x-telo-ref: { kind: Cache.Store, use: dependency }
    connectTimeout:
      description: How long connecting may take.
      type: string
      x-telo-type: Telo.Duration
      x-telo-since: 0.13.0
      minimum: 0
      default: 2s
    keyPrefix: { description: What is put in front of each key., type: string, default: "" }
