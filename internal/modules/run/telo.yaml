kind: Telo.Library
metadata:
  name: Run
  version: 0.34.0
  description: Controls the flow of work, with sequences of steps, loops, decision tables and computed values.
exports:
  kinds: [Sequence, Value, Choice, Loop, Iteration, Projection, Detach]
---
kind: Telo.Abstract
metadata:
  name: Fields
  description: The fields that several kinds have.
schema:
  $defs:
    concurrency:
      description: How many items may be in progress at once. They start in order.
      type: integer
      minimum: 1
      default: 1
      x-telo-context: { type: object, properties: { inputs: {} } }
    catches:
      description: Fallback results for a failure of the whole. The first entry that applies is used.
      type: array
      x-telo-context: { type: object, properties: { inputs: {} } }
      x-telo-error-context:
        type: object
        additionalProperties: false
        properties: { code: { type: string }, message: { type: string }, step: { type: string }, data: {}, displayMessage: {} }
      items:
        type: object
        properties:
          when: { type: boolean, description: Whether this entry applies to `error`. }
          value: { description: The result. }
---
kind: Telo.Definition
metadata:
  name: Sequence
  description: The older name of `Telo.Sequence`, which runs its steps one after another.
capability: Telo.Runnable
extends: Telo.Sequence
throws: { inherit: true }
---
kind: Telo.Definition
metadata:
  name: Value
  description: The older name of `Telo.Value`, which computes a value from its inputs.
capability: Telo.Invocable
extends: Telo.Value
schema: { additionalProperties: true }
---
kind: Telo.Definition
metadata:
  name: Choice
  description: Returns the value of the first row whose condition is true.
capability: Telo.Invocable
throws:
  codes:
    ERR_NO_MATCH: { description: "No row applies, and there is no default." }
    ERR_INVALID_PREDICATE: { description: A condition gave something that is not a boolean. }
schema:
  type: object
  required: [choices]
  additionalProperties: false
  properties:
    inputType: { $ref: "telo://Telo/Value#/properties/inputType" }
    outputType: { $ref: "telo://Telo/Value#/properties/outputType" }
    bindings: { $ref: "telo://Telo/Value#/properties/bindings" }
    choices:
      description: The rows, in order of priority.
      type: array
      minItems: 1
      x-telo-context: &seesBindings
        type: object
        x-telo-bindings-from: bindings
        properties:
          inputs: { type: object, x-telo-context-from: inputType }
      items:
        type: object
        required: [when, value]
        additionalProperties: false
        properties:
          when: { type: boolean, description: Whether this row applies. }
          value: &rowValue { description: The result., x-telo-value-schema-from: outputType }
    default:
      description: The row that applies when no other does.
      type: object
      required: [value]
      additionalProperties: false
      x-telo-context: *seesBindings
      properties: { value: *rowValue }
---
kind: Telo.Definition
metadata:
  name: Iteration
  description: Runs its steps for each item of a list or a stream.
capability: Telo.Runnable
throws: { inherit: true }
schema:
  type: object
  required: [collection, steps]
  properties:
    inputType: { $ref: "telo://Telo/Value#/properties/inputType" }
    outputType: { $ref: "telo://Telo/Value#/properties/outputType" }
    collection:
      description: The list or the stream. A stream is read only as fast as its items are handled.
      anyOf: [{ type: array }, { x-telo-type: Telo.Stream }]
      x-telo-context: { type: object, properties: { inputs: {} } }
    concurrency: { $ref: "telo://Self/Fields#/$defs/concurrency" }
    catches: { $ref: "telo://Self/Fields#/$defs/catches" }
    steps:
      description: The steps. They see `item`, `index` and, for a list, `items`.
      type: array
      items: { $ref: "telo://manifest#/$defs/Step" }
      x-telo-context:
        type: object
        properties:
          inputs: {}
          item: { x-telo-context-element-from: collection }
          index: { type: integer }
          items: { x-telo-context-collection-from: collection }
---
kind: Telo.Definition
metadata:
  name: Projection
  description: Runs its steps for each item of a list, and returns a list of the results in the same order.
capability: Telo.Invocable
throws: { inherit: true }
schema:
  type: object
  required: [collection, steps]
  properties:
    inputType: { $ref: "telo://Telo/Value#/properties/inputType" }
    outputType: { $ref: "telo://Telo/Value#/properties/outputType" }
    elementType:
      description: The type that the result of each item must have. An `outputType`, which describes the whole list, replaces it.
      x-telo-ref: { kind: Telo.Type, use: schema }
    collection:
      description: The list.
      type: array
      x-telo-context: { type: object, properties: { inputs: {} } }
    concurrency: { $ref: "telo://Self/Fields#/$defs/concurrency" }
    catches: { $ref: "telo://Self/Fields#/$defs/catches" }
    steps:
      description: The steps. They see `item`, `index` and `items`.
      type: array
      items: { $ref: "telo://manifest#/$defs/Step" }
      x-telo-context: &seesItem
        type: object
        properties:
          inputs: {}
          item: { x-telo-context-element-from: collection }
          index: { type: integer }
          items: { type: array }
    outputs:
      description: The result for one item. Without it, that is `steps`.
      type: object
      x-telo-value-schema-from: elementType
      x-telo-context: *seesItem
---
kind: Telo.Definition
metadata:
  name: Loop
  description: Repeats its steps. It needs `condition`, `maxIterations` or both.
capability: Telo.Runnable
throws: { inherit: true }
schema:
  type: object
  required: [steps]
  properties:
    inputType: { $ref: "telo://Telo/Value#/properties/inputType" }
    outputType: { $ref: "telo://Telo/Value#/properties/outputType" }
    condition:
      description: Whether to take another turn. `previous` is the last turn's `steps`, and null at first.
      type: boolean
      x-telo-context: &seesTurn
        type: object
        properties: { inputs: {}, iteration: { type: integer }, previous: {} }
    maxIterations:
      description: The most turns to take.
      type: integer
      x-telo-context: { type: object, properties: { inputs: {} } }
    catches: { $ref: "telo://Self/Fields#/$defs/catches" }
    steps:
      description: The steps. They see `iteration`, which counts from zero, and `previous`.
      type: array
      items: { $ref: "telo://manifest#/$defs/Step" }
      x-telo-context: *seesTurn
    outputs:
      description: The result. Without it, that is the last turn's `steps`.
      type: object
      x-telo-value-schema-from: outputType
      x-telo-context: *seesTurn
---
kind: Telo.Definition
metadata:
  name: Detach
  description: Passes its inputs to another resource in the background, and returns at once.
capability: Telo.Invocable
inputType: { type: object }
outputType:
  type: object
  additionalProperties: false
  properties:
    detached: { type: boolean, description: Always true. }
schema:
  type: object
  required: [invoke]
  additionalProperties: false
  properties:
    invoke:
      description: What to call. Its failure is logged.
      x-telo-ref: { kind: Telo.Invocable, use: detached }
