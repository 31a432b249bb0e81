kind: Telo.Library
metadata:
  name: Cache
  version: 0.15.0
  description: Keeps results under a key for a while, so that slow work is not repeated. An entry is first fresh, then stale, then gone.
exports:
  kinds: [Store, Lookup, Entry, View]
---
kind: Telo.Abstract
metadata:
  name: Store
  description: Where entries are kept. A store may drop one early to make room.
capability: Telo.Provider
---
kind: Telo.Definition
metadata:
  name: Lookup
  description: Reads one entry.
capability: Telo.Invocable
schema:
  type: object
  required: [store]
  additionalProperties: false
  properties:
    store: { description: The store to read., x-telo-ref: { kind: Self.Store, use: dependency } }
inputType:
  type: object
  required: [key]
  additionalProperties: false
  properties:
    key: { description: The entry's key., type: string }
outputType:
  type: object
  required: [state]
  additionalProperties: false
  properties:
    state: { description: What the store holds., type: string, enum: [miss, fresh, stale] }
    value: { description: The entry's value; null for a miss. }
    age: { description: The entry's age in milliseconds; null for a miss., type: [integer, "null"] }
---
kind: Telo.Definition
metadata:
  name: Entry
  description: Writes one entry.
capability: Telo.Invocable
schema:
  type: object
  required: [store]
  additionalProperties: false
  properties:
    store: { description: The store to write., x-telo-ref: { kind: Self.Store, use: dependency } }
    ttl:
      description: "How long the entry is fresh, such as `5m`."
      type: string
      x-telo-type: Telo.Duration
      x-telo-since: 0.14.0
      minimum: 0
      default: 0s
    staleTtl:
      description: How long it is stale after that.
      type: string
      x-telo-type: Telo.Duration
      x-telo-since: 0.14.0
      minimum: 0
      default: 0s
inputType:
  type: object
  required: [key, value]
  additionalProperties: false
  properties:
    key: { description: The entry's key., type: string }
    value: { description: What to keep. }
outputType:
  type: object
  additionalProperties: false
  properties:
    key: { description: The key that was written., type: string }
---
kind: Telo.Definition
metadata:
  name: View
  description: Answers from the cache when it can, and otherwise calls a resource and keeps its result.
capability: Telo.Invocable
schema:
  type: object
  required: [store, invoke]
  additionalProperties: false
  properties:
    store: { description: Where results are kept., x-telo-ref: { kind: Self.Store, use: dependency } }
    invoke:
      description: What computes a value. It gets all the inputs, `key` among them.
      type: object
      x-telo-ref:
        kind: Telo.Executable
        use:
          by: /revalidate
          cases: { background: [call, detached], sync: call, off: call }
    ttl:
      description: "How long a result is fresh, such as `5m`."
      type: string
      x-telo-type: Telo.Duration
      x-telo-since: 0.14.0
      minimum: 0
      default: 0s
    staleTtl:
      description: How long it is stale after that.
      type: string
      x-telo-type: Telo.Duration
      x-telo-since: 0.14.0
      minimum: 0
      default: 0s
    revalidate:
      description: >-
        What a stale entry leads to. `sync` computes it again, and answers with the old value only if that fails.
        `background` answers with the old value at once, and computes one new one meanwhile. `off` makes it a miss.
      type: string
      enum: [background, sync, off]
      default: sync
inputType:
  type: object
  x-telo-value-schema-from: /invoke/inputType
  required: [key]
  additionalProperties: true
  properties:
    key: { description: The entry's key. It must cover every input that the result depends on., type: string }
outputType:
  type: object
  required: [state]
  additionalProperties: false
  properties:
    state: { description: What the store held before the call., type: string, enum: [miss, fresh, stale] }
    value: { description: The kept or the new result. }
    age: { description: The age of `value` in milliseconds; 0 for a new one., type: [integer, "null"] }
