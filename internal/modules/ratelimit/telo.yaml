kind: Telo.Library
metadata:
  name: RateLimit
  version: 0.15.0
  description: Limits how often each client may call, or how much it may spend. A refusal is a result, not an error.
imports:
  Cache: builtin:cache
exports:
  kinds: [Guard, Budget]
---
kind: Telo.Definition
metadata:
  name: Guard
  description: Allows each key so many requests in any stretch of time of the window's length.
capability: Telo.Invocable
schema:
  type: object
  required: [store, limit, window]
  additionalProperties: false
  properties:
    store: { description: Where requests are counted., x-telo-ref: { kind: Cache.Store, use: dependency } }
    limit: { description: The most requests in one window., type: integer, minimum: 1, x-telo-eval: compile }
    window:
      description: "The window's length, such as `1m`."
      type: string
      x-telo-type: Telo.Duration
      x-telo-since: 0.14.0
      minimum: 0
      x-telo-eval: compile
inputType:
  type: object
  required: [key]
  additionalProperties: false
  properties:
    key: { description: Who is asking. An empty key is always refused., type: string }
outputType:
  type: object
  required: [allowed, remaining, retryAfter]
  additionalProperties: false
  properties:
    allowed: { description: Whether the request may go on. Only then does it count., type: boolean }
    remaining: { description: How many more would be allowed now., type: integer }
    retryAfter: { description: Seconds to wait after a refusal; otherwise 0., type: integer }
---
kind: Telo.Definition
metadata:
  name: Budget
  description: Allows each key to spend so much in a window. Work reserves the most it can cost, and settles what it did cost.
capability: Telo.Invocable
schema:
  type: object
  required: [store, limit, window]
  additionalProperties: false
  properties:
    store: { description: Where spending is counted., x-telo-ref: { kind: Cache.Store, use: dependency } }
    limit: { description: The most that may be reserved in one window., type: integer, minimum: 1, x-telo-eval: compile }
    window:
      description: "The window's length, such as `1h`. It starts with the key's first use."
      type: string
      x-telo-type: Telo.Duration
      x-telo-since: 0.14.0
      minimum: 0
      x-telo-eval: compile
inputType:
  type: object
  required: [op, key, amount]
  additionalProperties: false
  properties:
    op: { description: Whether the work is about to start or has ended., type: string, enum: [reserve, settle] }
    key: { description: Who is spending. An empty key is always refused., type: string }
    amount: { description: "The highest cost for `reserve`, and the real one for `settle`.", type: integer, minimum: 0 }
    reserved: { description: "For `settle`: what `reserve` returned under this name.", type: integer, minimum: 0 }
outputType:
  type: object
  additionalProperties: false
  properties:
    allowed: { description: "Of `reserve`: whether the amount fitted.", type: boolean }
    remaining: { description: "Of `reserve`: what is left; 0 after a refusal.", type: integer }
    retryAfter: { description: "Of `reserve`: the window in seconds after a refusal; otherwise 0.", type: integer }
    reserved: { description: "Of `reserve`: the amount taken; 0 after a refusal.", type: integer }
    settled: { description: "Of `settle`: true.", type: boolean }
    total: { description: "Of `settle`: what the key has spent in this window.", type: integer }
