kind: Telo.Library
metadata:
  name: SseCodec
  version: 0.10.5
  description: Server-sent events, for a browser's EventSource.
imports:
  Codec: builtin:codec
exports:
  kinds: [Encoder]
---
kind: Telo.Definition
metadata:
  name: Encoder
  description: Writes each item as an event. A record's `type` and `id` become the event's, and the rest is its data, as JSON.
capability: Telo.Invocable
extends: Codec.Encoder
schema: { type: object, additionalProperties: false }
