kind: Telo.Library
metadata:
  name: PlainTextCodec
  version: 0.11.1
  description: Encodes a stream of text as UTF-8, or collects a stream of bytes into one text.
imports:
  Codec: builtin:codec
exports:
  kinds: [Encoder, Decoder]
---
kind: Telo.Definition
metadata:
  name: Encoder
  description: Writes each item as UTF-8. An item is text, bytes, or a record whose `delta` is text.
capability: Telo.Invocable
extends: Codec.Encoder
schema: { type: object, additionalProperties: false }
---
kind: Telo.Definition
metadata:
  name: Decoder
  description: Reads a whole stream, of at most 64 MiB, as one text.
capability: Telo.Invocable
extends: Codec.Decoder
schema: { type: object, additionalProperties: false }
outputType:
  type: object
  required: [text]
  additionalProperties: false
  properties:
    text: { description: The text., type: string }
