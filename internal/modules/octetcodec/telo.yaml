kind: Telo.Library
metadata:
  name: OctetCodec
  version: 0.12.1
  description: Passes binary content through a stream unchanged, or collects a stream into one value of bytes.
imports:
  Codec: builtin:codec
exports:
  kinds: [Encoder, Decoder]
---
kind: Telo.Definition
metadata:
  name: Encoder
  description: Passes bytes on, and refuses any other item.
capability: Telo.Invocable
extends: Codec.Encoder
schema: { type: object, additionalProperties: false }
---
kind: Telo.Definition
metadata:
  name: Decoder
  description: Reads a whole stream, of at most 64 MiB, as one value.
capability: Telo.Invocable
extends: Codec.Decoder
schema: { type: object, additionalProperties: false }
outputType:
  type: object
  required: [bytes]
  additionalProperties: false
  properties:
    bytes: { description: The bytes., x-telo-type: Telo.Bytes }
