kind: Telo.Library
metadata:
  name: KeyValueStoreRedis
  version: 0.9.1
  description: Keeps the records of `kv-store`, such as leases and sessions, in Redis, where replicas share them.
imports:
  KvStore: builtin:kv-store
exports:
  kinds: [Store]
---
kind: Telo.Definition
metadata:
  name: Store
  description: Keeps records in Redis, whose `maxmemory-policy` must be `noeviction`. While it is down, calls fail.
capability: Telo.Provider
extends: KvStore.Store
schema:
  type: object
  required: [url]
  additionalProperties: false
  properties:
    url: { description: "`redis://user:password@host:port/database`, or `rediss://` for TLS.", type: string, x-telo-eval: compile }
    keyPrefix: { description: What is put in front of each key., type: string, default: "telo:kv:", x-telo-eval: compile }
    connectTimeout:
      description: How long connecting may take.
      type: string
      minimum: 0
      default: 2s
      x-telo-eval: compile
      x-telo-type: Telo.Duration
      x-telo-since: 0.9.0
