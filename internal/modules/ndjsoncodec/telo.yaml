kind: Telo.Library
metadata:
  name: NdjsonCodec
  version: 0.10.1
  description: Encodes a stream of items as newline-delimited JSON, as for a response that streams rows.
imports:
  Codec: builtin:codec
exports:
  kinds: [Encoder]
---
kind: Telo.Definition
metadata:
  name: Encoder
  description: Writes each item as a line of JSON. If the stream fails, the last line tells why.
capability: Telo.Invocable
extends: Codec.Encoder
schema: { type: object, additionalProperties: false }
