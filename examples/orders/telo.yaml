# A shop's orders, on PostgreSQL: sign-up and sign-in, roles, paging, a payment provider's webhook, fulfilment as a
# workflow, mail through a queue, logs and traces. It has no script.
# `make orders` runs it on a throwaway database; kustomization.yaml deploys it.
#
#   curl localhost:8080/users --json '{"email": "ada@example.com", "password": "a long password"}'
#   token=$(curl -X POST localhost:8080/token -u 'ada@example.com:a long password' | jq -r .token)
#   curl localhost:8080/api/orders --oauth2-bearer $token --json '{"reference": "A-1", "cents": 1250}'
#   curl 'localhost:8080/api/orders?limit=10' --oauth2-bearer $token
#
# http://localhost:8080/docs/ describes every route. To make a clerk: UPDATE users SET roles = '{clerk}' WHERE email = …
kind: Telo.Application
metadata: { name: Orders, version: 1.0.0 }
requires: { telo: ">=0.135.0" }
imports:
  Http: builtin:http-server@0.44.2
  Sql: builtin:sql@0.31.4
  Postgres: builtin:postgres@0.12.1
  Store: builtin:kv-store-sql
  Memory: builtin:cache-memory
  Limit: builtin:rate-limit
  Crypto: builtin:crypto
  Jose: builtin:jose
  Basic: builtin:auth-basic
  Bearer: builtin:auth-bearer
  Signature: builtin:auth-signature
  Authz: builtin:authz
  Durable: builtin:durable
  Local: builtin:durable-local
  Journal: builtin:durable-journal-postgres
  Queue: builtin:queue
  QueueSql: builtin:queue-sql
  Jobs: builtin:queue-postgres
  Mail: builtin:mail
  Log: builtin:log
  OTLP: builtin:otlp
include: [users.yaml, orders.yaml, payments.yaml, fulfilment.yaml, mail.yaml]
needs:
  database: { kind: Postgres.DatabaseAccess, env: { url: DATABASE_URL } }
variables:
  publicUrl: { env: PUBLIC_URL, type: string, default: "http://localhost:8080", description: The issuer of its tokens. }
  collector: { env: COLLECTOR_URL, type: string, default: "", description: An OpenTelemetry collector. }
  closeAfter: { env: CLOSE_AFTER, type: string, default: 168h, description: From shipping an order to closing it. }
  mailHost: { env: MAIL_HOST, type: string, default: null, description: "An SMTP server. Without one, mail is only logged." }
  mailPort: { env: MAIL_PORT, type: integer, default: 587 }
  mailTls: { env: MAIL_STARTTLS, type: string, enum: [require, never], default: require }
  mailFrom: { env: MAIL_FROM, type: string, default: orders@example.com, description: "The sender, and its account on the server." }
secrets:
  mailPassword: { env: MAIL_PASSWORD, type: string, default: null }
  wrapKey: { env: WRAP_KEY, type: string, minLength: 32, description: Encrypts the signing keys in the database. }
  webhookSecret: { env: WEBHOOK_SECRET, type: string, minLength: 16, description: Shared with the payment provider. }
ports:
  http: { env: PORT, default: 8080 }
logging:
  sinks:
    - kind: Telo.ConsoleSink
    - sink: { kind: OTLP.Sink, endpoint: !interpolate "${{ variables.collector }}/v1/logs" }
      when: !cel variables.collector != ''
tracing:
  sinks:
    - sink: { kind: OTLP.TraceSink, endpoint: !interpolate "${{ variables.collector }}/v1/traces" }
      when: !cel variables.collector != ''
targets:
  - !ref schema
  - !ref sender
  - !ref resumer
  - !ref server
---
kind: Postgres.Connection
metadata: { name: db }
access: !ref database
---
kind: Postgres.Schema
metadata: { name: schema }
connection: !ref db
tables: [!ref jobs]
migrations:
  0001_users:
    statements:
      - >-
        CREATE TABLE users (
          id integer GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
          email text NOT NULL UNIQUE,
          hash text NOT NULL,
          roles text[] NOT NULL DEFAULT '{}'
        )
  0002_orders:
    statements:
      - >-
        CREATE TABLE orders (
          id integer GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
          customer integer NOT NULL REFERENCES users,
          reference text NOT NULL,
          cents integer NOT NULL,
          paid integer NOT NULL DEFAULT 0,
          UNIQUE (customer, reference)
        )
      - CREATE INDEX ON orders (customer, id)
  0003_payments:
    statements:
      - CREATE TABLE payments (id text PRIMARY KEY, "order" integer NOT NULL REFERENCES orders, cents integer NOT NULL)
  0004_status:
    statements:
      - ALTER TABLE orders ADD status text NOT NULL DEFAULT 'placed'
---
kind: Sql.Query
metadata: { name: query }
connection: !ref db
---
kind: Http.Server
metadata: { name: server }
# Behind an Ingress, add `trustProxy: 1`, or the throttle takes all clients for one.
listen: { port: !cel ports.http }
openapi: { info: { title: Orders, version: 1.0.0 } }
mounts:
  - path: /users
    mount: !ref signUpApi
    authentication: { anonymous: allow }
  - path: /token
    mount: !ref signInApi
    authentication:
      verifiers: [{ from: { kind: Http.FromBasic }, verifier: !ref passwords }]
      throttle:
        budget: { kind: Limit.Budget, store: { kind: Memory.Store }, limit: 10, window: 10m }
  - path: /api
    mount: !ref ordersApi
    authentication: &signedIn
      verifiers: [{ from: { kind: Http.FromAuthorization, schemes: [Bearer] }, verifier: !ref tokens }]
  - path: /shipments
    mount: !ref shipmentsApi
    authentication: *signedIn
  - path: /payments
    mount: !ref paymentsApi
    authentication:
      verifiers: [{ from: !ref signedDelivery, verifier: !ref provider }]
  - path: /docs
    mount: { kind: Http.Reference }
    authentication: { anonymous: allow }
