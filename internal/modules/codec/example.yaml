kind: Telo.Application
metadata: { name: Formats }
imports:
  Codec: builtin:codec
  Ndjson: builtin:ndjson-codec
  PlainText: builtin:plain-text-codec
  Stream: builtin:stream
  Console: builtin:console
targets:
  - !ref main
---
# A kind that works with any encoder.
kind: Telo.Definition
metadata: { name: Export }
capability: Telo.Invocable
schema:
  type: object
  required: [format]
  properties:
    format: { x-telo-ref: { kind: Codec.Encoder, use: call } }
resources:
  - kind: Telo.Sequence
    metadata: { name: export }
    steps:
      - { name: rows, invoke: { kind: Stream.Of }, inputs: { items: [{ id: 1 }] } }
      - { name: bytes, invoke: !cel self.format, inputs: { input: !cel steps.rows.result.output } }
      - { name: text, invoke: { kind: PlainText.Decoder }, inputs: { input: !cel steps.bytes.result.output } }
    outputs: { text: !cel steps.text.result.text }
invoke: !ref export
---
kind: Telo.Sequence
metadata: { name: main }
steps:
  - name: export
    invoke: { kind: Self.Export, format: { kind: Ndjson.Encoder } }
  - name: print
    invoke: !ref Console.writeLine
    inputs: { output: !cel steps.export.result.text.trim() }
