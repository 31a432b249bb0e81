kind: Telo.Library
metadata:
  name: RecordStream
  version: 0.15.4
  description: Streams of records can be reduced to text, doubled, watched to their end, and kept for readers that come back.
exports:
  kinds: [ExtractText, Tee, OnComplete, Journal, JournalSink, JournalSource]
---
kind: Telo.Definition
metadata:
  name: ExtractText
  description: Turns records of several types into a stream of text, by a rule for each type.
capability: Telo.Invocable
schema:
  type: object
  required: [records]
  additionalProperties: false
  properties:
    discriminator: { description: The field that holds a record's type., type: string, default: type }
    records:
      description: The rule for each type. A type without one fails the stream with `ERR_UNKNOWN_RECORD`.
      type: object
      additionalProperties:
        type: object
        required: [do]
        additionalProperties: false
        properties:
          do:
            description: "`emit` passes on the field's text, `drop` skips the record, and `throw` fails with the field or its `message`."
            type: string
            enum: [emit, drop, throw]
          field: { description: "The field, which `emit` and `throw` need.", type: string }
inputType:
  type: object
  required: [input]
  additionalProperties: false
  properties:
    input: { description: The records., x-telo-type: Telo.Stream }
outputType:
  type: object
  required: [output]
  additionalProperties: false
  properties:
    output: { description: The pieces of text., x-telo-type: Telo.Stream }
---
kind: Telo.Definition
metadata:
  name: Tee
  description: Gives two readers the same stream. One may be up to 64 MiB ahead of the other.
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
  required: [outputA, outputB]
  additionalProperties: false
  properties:
    outputA: { description: One copy., x-telo-type: Telo.Stream }
    outputB: { description: The other copy., x-telo-type: Telo.Stream }
---
kind: Telo.Definition
metadata:
  name: OnComplete
  description: Passes a stream on, and at its end hands all the records, at most 64 MiB of them, to a handler.
capability: Telo.Invocable
schema:
  type: object
  required: [handler]
  additionalProperties: false
  properties:
    handler:
      description: Gets `records` and `context`. A stream that fails or is closed early does not reach it.
      x-telo-ref: { kind: Telo.Executable, use: trigger.consumer }
inputType:
  type: object
  required: [input]
  additionalProperties: false
  properties:
    input: { description: The records., x-telo-type: Telo.Stream }
    context: { description: Anything else that the handler needs. }
outputType:
  type: object
  required: [output]
  additionalProperties: false
  properties:
    output: { description: The same records., x-telo-type: Telo.Stream }
---
kind: Telo.Definition
metadata:
  name: Journal
  description: Keeps streams in memory by key, with their records numbered from 1, for as long as the application runs.
capability: Telo.Provider
schema: { type: object, additionalProperties: false }
---
kind: Telo.Definition
metadata:
  name: JournalSink
  description: Reads a stream into a journal. Its end, or its failure, is also that of the key.
capability: Telo.Invocable
schema:
  type: object
  required: [journal]
  additionalProperties: false
  properties:
    journal: { description: The journal to write., x-telo-ref: { kind: Self.Journal, use: dependency } }
inputType:
  type: object
  required: [key, input]
  additionalProperties: false
  properties:
    key: { description: The name to keep the stream under., type: string }
    input: { description: The records., x-telo-type: Telo.Stream }
outputType:
  type: object
  required: [key, count]
  additionalProperties: false
  properties:
    key: { description: The same key., type: string }
    count: { description: How many records were written., type: integer }
---
kind: Telo.Definition
metadata:
  name: JournalSource
  description: Gives what a journal has under a key, and then each new record until the key ends.
capability: Telo.Invocable
schema:
  type: object
  required: [journal]
  additionalProperties: false
  properties:
    journal: { description: The journal to read., x-telo-ref: { kind: Self.Journal, use: dependency } }
inputType:
  type: object
  required: [key]
  additionalProperties: false
  properties:
    key: { description: The name of the stream. It need not have started yet., type: string }
    fromId: { description: The last `id` that the reader has seen., type: integer, minimum: 0, default: 0 }
outputType:
  type: object
  required: [output]
  additionalProperties: false
  properties:
    output: { description: "The records, each as `{id, data}`.", x-telo-type: Telo.Stream }
