kind: Telo.Library
metadata:
  name: Gzip
  version: 0.9.1
  description: Compresses and decompresses streams with gzip.
imports:
  Codec: builtin:codec
exports:
  kinds: [Encoder, Decoder]
---
kind: Telo.Definition
metadata:
  name: Encoder
  description: Compresses a stream of bytes.
capability: Telo.Invocable
extends: Codec.Encoder
schema: { type: object, additionalProperties: false }
---
kind: Telo.Definition
metadata:
  name: Decoder
  description: Decompresses a stream of bytes.
capability: Telo.Invocable
extends: Codec.Decoder
schema: { type: object, additionalProperties: false }
outputType:
  type: object
  required: [output]
  additionalProperties: false
  properties:
    output: { description: The original bytes., x-telo-type: Telo.Stream }
