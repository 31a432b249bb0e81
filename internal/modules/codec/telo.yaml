kind: Telo.Library
metadata:
  name: Codec
  version: 0.9.1
  description: The base of encoders and decoders, which convert between streams of items and of bytes. Each format is a module that extends these kinds; import this one to add a format.
exports:
  kinds: [Encoder, Decoder]
---
kind: Telo.Abstract
metadata:
  name: Encoder
  description: Turns a stream of items into a stream of bytes. Whoever sends the bytes names their media type.
capability: Telo.Invocable
inputType:
  type: object
  required: [input]
  additionalProperties: false
  properties:
    input: { description: The items., x-telo-type: Telo.Stream }
outputType:
  type: object
  required: [output]
  additionalProperties: false
  properties:
    output: { description: The encoded bytes., x-telo-type: Telo.Stream }
---
kind: Telo.Abstract
metadata:
  name: Decoder
  description: Reads a stream of bytes. Each format declares its own result, which is one value or another stream.
capability: Telo.Invocable
inputType:
  type: object
  required: [input]
  additionalProperties: false
  properties:
    input: { description: The encoded bytes., x-telo-type: Telo.Stream }
