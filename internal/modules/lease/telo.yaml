kind: Telo.Library
metadata:
  name: Lease
  version: 0.15.4
  description: Lets only one caller at a time do a piece of work, as a lock with a time limit does.
imports:
  KvStore: builtin:kv-store
exports:
  kinds: [Critical]
---
kind: Telo.Definition
metadata:
  name: Critical
  description: Runs a body if its key is free. Otherwise it tells who has the key, and does not wait.
capability: Telo.Invocable
schema:
  type: object
  required: [store, ttl, invoke]
  additionalProperties: false
  properties:
    store:
      description: Where leases are kept. Replicas exclude each other only through a SQL or Redis store.
      x-telo-ref: { kind: KvStore.Store, use: dependency }
    ttl:
      description: How long a lease lasts after its holder has died, such as `5m`. A running body renews it.
      type: string
      x-telo-type: Telo.Duration
      x-telo-since: 0.15.0
      minimum: 0
      x-telo-eval: compile
    detach: { description: "Whether to return at once, while the body runs on with the lease.", type: boolean, default: false }
    invoke:
      description: The body.
      type: object
      x-telo-ref:
        kind: Telo.Executable
        use:
          by: /detach
          cases: { false: call, true: detached }
      x-telo-provides-zone:
        noSuspend: a suspended body would outlast its lease, and go on beside the next holder
inputType:
  type: object
  required: [key]
  additionalProperties: false
  properties:
    op:
      description: "`cancel` stops the detached body that this replica runs under the key."
      type: string
      enum: [run, cancel]
      default: run
    key: { description: What is to be held. An empty key is never acquired., type: string }
    holder:
      description: The name that other callers are told; random by default. With `cancel`, only this holder's body is stopped.
      type: string
    inputs: { description: The body's inputs., type: object, additionalProperties: true, x-telo-value-schema-from: /invoke/inputType }
outputType:
  type: object
  required: [acquired]
  additionalProperties: true
  properties:
    acquired: { description: Whether this call got the lease., type: boolean }
    holder: { description: "Who has the lease, if this call did not get it." }
    result: { description: "The body's result, unless it is detached." }
    cancelled: { description: "For `cancel`: whether a body was stopped.", type: boolean }
