kind: Telo.Application
metadata: { name: SharedLease }
imports:
  Lease: builtin:lease
  Redis: builtin:kv-store-redis
  Console: builtin:console
secrets:
  redisUrl: { env: TELO_TEST_REDIS_URL, type: string }
targets:
  - invoke: !ref alone
    inputs: { key: cleanup, inputs: { output: Ran alone among all replicas } }
---
kind: Redis.Store
metadata: { name: store }
url: !cel secrets.redisUrl
---
kind: Lease.Critical
metadata: { name: alone }
store: !ref store
ttl: 1m
invoke: !ref Console.writeLine
