kind: Telo.Library
metadata:
  name: Stream
  version: 0.15.1
  description: Makes, transforms, joins and collects streams, to handle data item by item without holding all of it.
exports:
  kinds: [Of, Collect, Chunk, Map, FlatMap, Scan, Tap, Concat, Recover]
---
kind: Telo.Definition
metadata:
  name: Of
  description: Makes a stream of a list's items.
capability: Telo.Invocable
schema:
  type: object
  additionalProperties: false
  properties:
    items: { description: The items for a call that brings none., type: array }
inputType:
  type: object
  additionalProperties: false
  properties:
    items: { description: The items., type: array }
outputType:
  type: object
  required: [output]
  additionalProperties: false
  properties:
    output: { description: The stream., x-telo-type: Telo.Stream }
---
kind: Telo.Definition
metadata:
  name: Collect
  description: Reads a stream to its end, into a list of at most 64 MiB.
capability: Telo.Invocable
schema: { type: object, additionalProperties: false }
inputType:
  type: object
  required: [input]
  additionalProperties: false
  properties:
    input: { description: The stream., x-telo-type: Telo.Stream }
outputType:
  type: object
  required: [items]
  additionalProperties: false
  properties:
    items: { description: Its items., type: array }
---
kind: Telo.Definition
metadata:
  name: Chunk
  description: Cuts a stream of bytes into pieces of one size. The last may be shorter, and none is empty.
capability: Telo.Invocable
schema:
  type: object
  additionalProperties: false
  properties:
    size: { description: The size for a call that names none., type: integer, minimum: 1 }
inputType:
  type: object
  required: [input]
  additionalProperties: false
  properties:
    input: { description: The bytes., x-telo-type: { name: Telo.Stream, of: Telo.Bytes } }
    size: { description: "The size of a piece in bytes, up to 64 MiB.", type: integer, minimum: 1 }
outputType:
  type: object
  required: [output]
  additionalProperties: false
  properties:
    output:
      description: The pieces.
      x-telo-type:
        name: Telo.Stream
        of:
          type: object
          required: [bytes, offset, length, index, last]
          additionalProperties: false
          properties:
            bytes: { description: The content., x-telo-type: Telo.Bytes }
            offset: { description: How many bytes came before., type: integer }
            length: { description: How many bytes it has., type: integer }
            index: { description: How many pieces came before., type: integer }
            last: { description: Whether none follows., type: boolean }
---
kind: Telo.Definition
metadata:
  name: Map
  description: Replaces each item of a stream by a computed value.
capability: Telo.Invocable
throws:
  codes:
    ERR_INVALID_INPUT: { description: The input is no stream. }
    ERR_INVALID_VALUE: { description: "`value` is blank." }
schema:
  type: object
  required: [value]
  additionalProperties: false
  properties:
    elementType:
      description: The type of the new items, against which `value` is checked before the run.
      x-telo-ref: { kind: Telo.Type, use: schema }
    value:
      description: The new item. It sees `item`, and `index` from 0.
      x-telo-value-schema-from: elementType
      x-telo-context: { type: object, properties: { item: {}, index: { type: integer } } }
inputType:
  type: object
  required: [input]
  additionalProperties: false
  properties:
    input: { description: The stream., x-telo-type: Telo.Stream }
outputType:
  type: object
  required: [output]
  additionalProperties: false
  properties:
    output: { description: "The new items.", x-telo-type: Telo.Stream }
---
kind: Telo.Definition
metadata:
  name: FlatMap
  description: Replaces each item of a stream by any number of values, so it filters too.
capability: Telo.Invocable
throws:
  codes:
    ERR_INVALID_INPUT: { description: The input is no stream. }
    ERR_INVALID_VALUE: { description: "`values` gave something other than a list." }
schema:
  type: object
  required: [values]
  additionalProperties: false
  properties:
    elementType:
      description: The type of the new items.
      x-telo-ref: { kind: Telo.Type, use: schema }
    values:
      description: The new items, or `[]` to drop this one. It sees `item`, and `index` from 0.
      type: array
      x-telo-context: { type: object, properties: { item: {}, index: { type: integer } } }
inputType:
  type: object
  required: [input]
  additionalProperties: false
  properties:
    input: { description: The stream., x-telo-type: Telo.Stream }
outputType:
  type: object
  required: [output]
  additionalProperties: false
  properties:
    output: { description: "The new items.", x-telo-type: Telo.Stream }
---
kind: Telo.Definition
metadata:
  name: Scan
  description: Carries a state through a stream, and gives a value for each item.
capability: Telo.Invocable
throws:
  codes:
    ERR_INVALID_INPUT: { description: The input is no stream. }
    ERR_INVALID_VALUE: { description: "`accumulate` is blank." }
schema:
  type: object
  required: [initial, accumulate]
  additionalProperties: false
  properties:
    accType:
      description: The type of the state, against which `initial` and `accumulate` are checked before the run.
      x-telo-ref: { kind: Telo.Type, use: schema }
    initial:
      description: The state before the first item.
      x-telo-value-schema-from: accType
      x-telo-context: { type: object, properties: {} }
    accumulate:
      description: The whole next state. It sees the present one as `acc`, and `item` and `index`.
      x-telo-value-schema-from: accType
      x-telo-context: &seesState
        type: object
        properties:
          acc: { x-telo-context-from-root: accType }
          item: {}
          index: { type: integer }
    emit:
      description: The value to give, with the new state as `acc`. By default it is that state.
      x-telo-context: *seesState
inputType:
  type: object
  required: [input]
  additionalProperties: false
  properties:
    input: { description: The stream., x-telo-type: Telo.Stream }
outputType:
  type: object
  required: [output]
  additionalProperties: false
  properties:
    output: { description: "One value for each item.", x-telo-type: Telo.Stream }
---
kind: Telo.Definition
metadata:
  name: Tap
  description: Passes a stream on unchanged, and calls a resource before each item.
capability: Telo.Invocable
throws:
  inherit: true
  codes:
    ERR_INVALID_INPUT: { description: The input is no stream. }
    ERR_INVALID_VALUE: { description: "`when` gave something other than a boolean." }
schema:
  type: object
  required: [invoke]
  additionalProperties: false
  properties:
    invoke:
      description: What is called. Its result is dropped, and its failure fails the stream.
      type: object
      x-telo-ref: { kind: Telo.Executable, use: trigger.consumer, inputs: /inputs }
    inputs:
      description: Its inputs. They see `item` and `index`.
      type: object
      additionalProperties: true
      x-telo-context: { type: object, properties: { item: {}, index: { type: integer } } }
    when:
      description: Whether to call it for this item, which is passed on either way.
      type: boolean
      x-telo-context: { type: object, properties: { item: {}, index: { type: integer } } }
inputType:
  type: object
  required: [input]
  additionalProperties: false
  properties:
    input: { description: The stream., x-telo-type: Telo.Stream }
outputType:
  type: object
  required: [output]
  additionalProperties: false
  properties:
    output: { description: "The same items.", x-telo-type: Telo.Stream }
---
kind: Telo.Definition
metadata:
  name: Concat
  description: Joins the streams of several resources. Each is called only once the stream before it has ended.
capability: Telo.Invocable
throws:
  inherit: true
  codes:
    ERR_INVALID_VALUE: { description: "A source returned no stream as `output`." }
schema:
  type: object
  required: [sources]
  additionalProperties: false
  properties:
    sources:
      description: The sources, in order. None is called after a failure, or after the reader has stopped.
      type: array
      minItems: 1
      items:
        type: object
        required: [invoke]
        additionalProperties: false
        properties:
          invoke:
            description: A resource that returns a stream as `output`.
            x-telo-ref: { kind: Telo.Executable, use: trigger.consumer, inputs: /inputs }
          inputs:
            description: Its inputs. They see `context`.
            type: object
            additionalProperties: true
            x-telo-context: { type: object, properties: { context: { type: object, additionalProperties: true } } }
inputType:
  type: object
  additionalProperties: false
  properties:
    context: { description: "What the sources' `inputs` see.", type: object, additionalProperties: true, default: {} }
outputType:
  type: object
  required: [output]
  additionalProperties: false
  properties:
    output: { description: The items of all the sources., x-telo-type: Telo.Stream }
---
kind: Telo.Definition
metadata:
  name: Recover
  description: Passes a stream on, and ends it with one computed value if it fails. The failure is logged.
capability: Telo.Invocable
throws:
  codes:
    ERR_INVALID_INPUT: { description: The input is no stream. }
    ERR_INVALID_VALUE: { description: "`when` gave something other than a boolean." }
schema:
  type: object
  required: [value]
  additionalProperties: false
  properties:
    elementType:
      description: The type against which `value` is checked before the run.
      x-telo-ref: { kind: Telo.Type, use: schema }
    value:
      description: The last item. It sees `error`, without secrets.
      x-telo-value-schema-from: elementType
      x-telo-context: &seesError
        type: object
        properties:
          error:
            type: object
            required: [code, message, data, displayMessage]
            properties: { code: { type: string }, message: { type: string }, data: {}, displayMessage: {} }
    when:
      description: Whether to recover from this `error`. Otherwise it is passed on, as a cancellation always is.
      type: boolean
      x-telo-context: *seesError
inputType:
  type: object
  required: [input]
  additionalProperties: false
  properties:
    input: { description: The stream., x-telo-type: Telo.Stream }
outputType:
  type: object
  required: [output]
  additionalProperties: false
  properties:
    output: { description: "The same items, and perhaps `value`.", x-telo-type: Telo.Stream }
