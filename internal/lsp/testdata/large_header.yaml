kind: Telo.Application
metadata: { name: Office }
requires: { telo: ">=0.135.0" }
imports:
  Http: builtin:http-server
  Sql: builtin:sql
  Postgres: builtin:postgres
  Log: builtin:log
variables:
  pageSize: { env: PAGE_SIZE, type: integer, default: 20 }
secrets:
  databaseUrl: { env: DATABASE_URL, type: string }
ports:
  http: { env: PORT, default: 8080 }
targets:
  - !ref server
---
kind: Postgres.Connection
metadata: { name: database }
connectionString: !cel secrets.databaseUrl
---
kind: Sql.Query
metadata: { name: query }
connection: !ref database
---
kind: Http.Server
metadata: { name: server }
port: !cel ports.http
mounts:
