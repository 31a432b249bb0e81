# It cannot boot while its Redis is down.
kind: Telo.Application
metadata: { name: Cached }
imports: { Http: builtin:http-server, Cache: builtin:cache, Redis: builtin:cache-redis }
variables:
  redis: { env: REDIS, type: string }
targets: [!ref server]
---
kind: Redis.Store
metadata: { name: store }
url: !cel variables.redis
---
kind: Http.Server
metadata: { name: server }
port: 80
mounts: [{ path: /, mount: !ref api }]
---
kind: Http.Api
metadata: { name: api }
routes:
  - request: { method: POST, path: /greeting }
    handler: { kind: Cache.Lookup, store: !ref store }
    inputs: { key: greeting }
    returns: [{ status: 200, content: { text/plain: { body: hello } } }]
