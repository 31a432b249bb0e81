kind: Telo.Application
metadata: { name: Lines }
imports:
  Stream: builtin:stream
  Text: builtin:plain-text-codec
  Ndjson: builtin:ndjson-codec
  Console: builtin:console
targets:
  - name: source
    invoke: { kind: Stream.Of }
    inputs: { items: [{ order: 1 }, { order: 2 }] }
  - name: lines
    invoke: { kind: Ndjson.Encoder }
    inputs: { input: !cel steps.source.result.output }
  - name: text
    invoke: { kind: Text.Decoder }
    inputs: { input: !cel steps.lines.result.output }
  - invoke: !ref Console.writeLine
    inputs: { output: !cel steps.text.result.text }
