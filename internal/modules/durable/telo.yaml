kind: Telo.Library
metadata:
  name: Durable
  version: 0.4.4
  description: What the steps of a workflow use to wait for a time or an answer, and to mark work as safe to repeat. The workflow itself is in `durable-local`.
exports:
  kinds: [Run, Idempotent, Sleep, Await, Value]
---
kind: Telo.Abstract
metadata:
  name: Run
  description: Steps whose progress is recorded, so that they go on after a restart.
capability: Telo.Invocable
outputType:
  type: object
  additionalProperties: true
  required: [runId, status]
  properties:
    runId: { description: The id by which to ask about the run., type: string }
    status: { description: Where the run stood when the call returned., type: string }
---
kind: Telo.Definition
metadata:
  name: Sleep
  description: Parks the run until a time. A restart does not move that time.
capability: Telo.Invocable
inputType: { type: object, additionalProperties: true }
outputType:
  type: object
  additionalProperties: false
  required: [wokeAt]
  properties:
    wokeAt: { description: "The time that it waited for, in milliseconds since 1970.", type: integer }
schema:
  type: object
  additionalProperties: false
  oneOf: [{ required: [for] }, { required: [until] }]
  x-telo-requires-zone: { zone: Self.Run, attributes: [replayed], reason: only a run can be parked }
  x-telo-violates-zone:
    noSuspend: the run may go on in another process, days later
  properties:
    for:
      description: How long to wait, such as `24h`.
      x-telo-type: { name: Telo.Duration, minimum: 0s }
      x-telo-since: 0.4.0
      x-telo-eval: runtime
      x-telo-context: &seesInputs { type: object, properties: { inputs: {} } }
    until:
      description: When to go on, as a timestamp, its text, or milliseconds since 1970.
      x-telo-eval: runtime
      x-telo-context: *seesInputs
---
kind: Telo.Definition
metadata:
  name: Await
  description: Parks the run until something is delivered to its token. The payload is its result.
capability: Telo.Invocable
throws:
  codes:
    ERR_DURABLE_AWAIT_TIMEOUT: { description: Nothing was delivered within `timeout`. }
inputType:
  type: object
  additionalProperties: true
  properties:
    timeout:
      description: Replaces the resource's `timeout` for this call.
      x-telo-type: { name: Telo.Duration, minimum: 0s }
      x-telo-since: 0.4.0
schema:
  type: object
  additionalProperties: false
  x-telo-requires-zone: { zone: Self.Run, attributes: [replayed], reason: only a run can be parked }
  x-telo-violates-zone:
    noSuspend: the answer may come days later, to another process
  properties:
    outputType: { description: The type of the payload., x-telo-ref: { kind: Telo.JsonSchema, use: schema } }
    token:
      description: The address that a delivery must name, of up to 1,024 bytes. By default a new UUID, which only the journal shows.
      type: string
      x-telo-eval: runtime
      x-telo-context: &seesInputs { type: object, properties: { inputs: {} } }
    timeout:
      description: How long to wait, from when the wait first began. By default for ever.
      x-telo-type: { name: Telo.Duration, minimum: 0s }
      x-telo-since: 0.4.0
      x-telo-eval: compile
---
kind: Telo.Definition
metadata:
  name: Idempotent
  description: Steps that are safe to repeat. A run records only their result, and runs them all again if they are cut off.
capability: Telo.Invocable
throws: { inherit: true }
schema:
  type: object
  required: [reason, steps]
  additionalProperties: false
  properties:
    reason: { description: Why running them again does no harm., type: string, minLength: 1 }
    steps:
      description: The steps. The result has their results as `steps`.
      type: array
      items: { $ref: "telo://manifest#/$defs/Step" }
      x-telo-provides-zone:
        idempotent: its `reason` says why running it again does no harm
      x-telo-context: &seesInputs { type: object, properties: { inputs: {} } }
    inputs:
      description: What the steps see as `inputs`. Expressions see the call's own.
      type: object
      additionalProperties: true
      x-telo-eval: runtime
      x-telo-context: *seesInputs
---
kind: Telo.Definition
metadata:
  name: Value
  description: Computes a value once for its place in the run, even inside steps that run again as a whole.
capability: Telo.Invocable
inputType: { type: object, additionalProperties: true }
schema:
  type: object
  required: [value]
  additionalProperties: false
  x-telo-requires-zone: { zone: Self.Run, attributes: [replayed], reason: only a run can record the value }
  properties:
    value:
      description: The value. Expressions see `inputs`.
      x-telo-eval: runtime
      x-telo-context: { type: object, properties: { inputs: {} } }
    outputType: { description: The type of the value., x-telo-ref: { kind: Telo.JsonSchema, use: schema } }
