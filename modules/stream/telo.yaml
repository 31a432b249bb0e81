kind: Telo.Library
metadata:
  name: Stream
  version: 0.10.3
  description: From a list to a stream and back, and bytes cut to one size.
exports:
  kinds: [Of, Collect, Chunk]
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
