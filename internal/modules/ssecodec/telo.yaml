kind: Telo.Library
metadata:
  name: SseCodec
  version: 0.15.0
  description: Writes server-sent events for a browser's EventSource, and reads them from APIs that stream.
imports:
  Codec: builtin:codec
exports:
  kinds: [Encoder, Decoder]
  resources: [Frame]
---
kind: Telo.JsonSchema
metadata: { name: Frame }
schema:
  type: object
  required: [data]
  additionalProperties: false
  properties:
    data: { description: What is sent as JSON. }
    event: { description: "The event's name. Without one, readers take it for `message`.", type: string, minLength: 1, pattern: &line '^[^\r\n]*$' }
    id: { description: What a client that reconnects sends back as Last-Event-ID., anyOf: [{ type: string, pattern: *line }, { type: integer }] }
    retry: { description: The milliseconds that a client waits before it reconnects., type: integer, minimum: 0 }
---
kind: Telo.Definition
metadata:
  name: Encoder
  description: Writes each item as an event. An item is a `Frame`, which has `data` and may have `event`, `id` and `retry`.
capability: Telo.Invocable
extends: Codec.Encoder
schema: { type: object, additionalProperties: false }
---
kind: Telo.Definition
metadata:
  name: Decoder
  description: Reads events from a stream of bytes or text, each as soon as it is complete.
capability: Telo.Invocable
extends: Codec.Decoder
schema: { type: object, additionalProperties: false }
throws:
  codes:
    ERR_INVALID_INPUT: { description: "The input is no stream of UTF-8, or has a line of more than 1 MiB." }
outputType:
  type: object
  required: [records]
  additionalProperties: false
  properties:
    records:
      description: The events that have data, each with `event` and `data` as text, the latest `id`, and its own `retry`.
      x-telo-type:
        name: Telo.Stream
        of:
          type: object
          required: [event, data]
          additionalProperties: false
          properties:
            event: { description: "Its name, or `message`.", type: string }
            data: { description: "Its lines of data, joined and not parsed.", type: string }
            id: { description: The latest id in the stream., type: string }
            retry: { description: The milliseconds to wait before reconnecting., type: integer }
