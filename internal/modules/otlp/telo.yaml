kind: Telo.Library
metadata:
  name: OTLP
  version: 0.8.0
  description: Sends logs and traces to an OpenTelemetry collector.
exports:
  kinds: [Sink, TraceSink]
---
kind: Telo.Definition
metadata:
  name: Sink
  description: Exports log records, once `logging.sinks` lists it.
capability: Telo.Sink
extends: Telo.LogSink
schema:
  type: object
  required: [endpoint]
  additionalProperties: false
  x-telo-eval: compile
  properties:
    endpoint: { description: "The collector's whole URL, such as `http://collector:4318/v1/logs`.", type: string }
    headers: { description: "Headers of each export, such as a key.", type: object, additionalProperties: { type: string } }
    resourceAttributes: { description: "What names the application, such as `service.name`.", type: object }
    level: { description: The lowest level that it takes. The default is the application's., enum: [trace, debug, info, warn, error, fatal] }
    timeout: { description: The longest that an export may take. The default is 10 seconds., anyOf: [{ type: string }, { x-telo-type: Telo.Duration }] }
    flush_interval: { description: The longest that an item waits for others. The default is a second., anyOf: [{ type: string }, { x-telo-type: Telo.Duration }] }
    buffer: { description: How many items may wait. The default is 8192., type: integer, minimum: 1 }
    on_full: { description: "Which items a full buffer loses; by default, new ones. `block` is refused.", enum: [block, drop_new, drop_old] }
---
kind: Telo.Definition
metadata:
  name: TraceSink
  description: Exports spans, once `tracing.sinks` lists it.
capability: Telo.Sink
extends: Telo.TraceSink
schema:
  type: object
  required: [endpoint]
  additionalProperties: false
  x-telo-eval: compile
  properties:
    endpoint: { description: "The collector's whole URL, such as `http://collector:4318/v1/traces`.", type: string }
    headers: { description: "Headers of each export, such as a key.", type: object, additionalProperties: { type: string } }
    resourceAttributes: { description: "What names the application, such as `service.name`.", type: object }
    timeout: { description: The longest that an export may take. The default is 10 seconds., anyOf: [{ type: string }, { x-telo-type: Telo.Duration }] }
    flush_interval: { description: The longest that an item waits for others. The default is a second., anyOf: [{ type: string }, { x-telo-type: Telo.Duration }] }
    buffer: { description: How many items may wait. The default is 8192., type: integer, minimum: 1 }
    on_full: { description: "Which items a full buffer loses; by default, new ones. `block` is refused.", enum: [block, drop_new, drop_old] }
