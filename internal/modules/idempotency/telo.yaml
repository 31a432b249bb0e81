kind: Telo.Library
metadata:
  name: Idempotency
  version: 0.12.3
  description: Runs work once for each key and replays its result, so that a caller can retry safely.
imports:
  KvStore: builtin:kv-store
exports:
  kinds: [Once]
---
kind: Telo.Definition
metadata:
  name: Once
  description: Runs a body for the first call with a key, and gives later calls its result. A failure frees the key.
capability: Telo.Invocable
throws:
  codes:
    ERR_CLAIM_LOST: { description: "The body has run, but the claim expired first and the result is not kept." }
schema:
  type: object
  required: [store, claimTtl, ttl, invoke]
  additionalProperties: false
  properties:
    store: { description: Where claims and results are kept., x-telo-ref: { kind: KvStore.Store, use: dependency } }
    claimTtl:
      description: How long a key stays taken after its holder has died, such as `30s`. A running body renews its claim.
      type: string
      x-telo-type: Telo.Duration
      x-telo-since: 0.12.0
      minimum: 0
      x-telo-eval: compile
    ttl:
      description: How long a result is kept, such as `24h`. After that the body may run again.
      type: string
      x-telo-type: Telo.Duration
      x-telo-since: 0.12.0
      minimum: 0
      x-telo-eval: compile
    invoke:
      description: The body.
      type: object
      x-telo-ref: { kind: Telo.Executable, use: call, inputs: /inputs }
      x-telo-provides-zone:
        idempotent: a repeated call gets the recorded result, and does not reach the body
        noSuspend: nothing renews the claim of a suspended body, so its key would pass to someone else
inputType:
  type: object
  required: [key]
  additionalProperties: false
  properties:
    key: { description: "What a retry has in common with the first call, such as an order's id.", type: string, minLength: 1 }
    inputs: { description: The body's inputs., type: object, additionalProperties: true, x-telo-value-schema-from: /invoke/inputType }
outputType:
  type: object
  required: [executed, state]
  additionalProperties: false
  properties:
    executed: { description: Whether this very call ran the body., type: boolean }
    state:
      description: "`fresh` if this call ran the body, `replayed` if an earlier one did, and `in-flight` while another still does."
      type: string
      enum: [fresh, replayed, in-flight]
    result: { description: The body's result. There is none for `in-flight`. }
    holder: { description: "For `in-flight`: a token of the call that runs the body.", type: [string, "null"] }
