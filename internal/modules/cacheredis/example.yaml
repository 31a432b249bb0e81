kind: Telo.Application
metadata: { name: SharedCache }
imports:
  Cache: builtin:cache
  Redis: builtin:cache-redis
  Console: builtin:console
secrets:
  redisUrl: { env: TELO_TEST_REDIS_URL, type: string }
targets:
  - invoke: !ref put
    inputs: { key: greeting, value: hello }
  - name: read
    invoke: !ref get
    inputs: { key: greeting }
  - invoke: !ref Console.writeLine
    inputs: { output: !cel steps.read.result.value }
---
kind: Redis.Store
metadata: { name: store }
url: !cel secrets.redisUrl
keyPrefix: "example:"
---
kind: Cache.Entry
metadata: { name: put }
store: !ref store
ttl: 1m
---
kind: Cache.Lookup
metadata: { name: get }
store: !ref store
