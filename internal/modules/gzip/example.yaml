kind: Telo.Application
metadata: { name: RoundTrip }
imports:
  Stream: builtin:stream
  Text: builtin:plain-text-codec
  Gzip: builtin:gzip
  Console: builtin:console
targets:
  - name: source
    invoke: { kind: Stream.Of }
    inputs: { items: [There and back] }
  - name: bytes
    invoke: { kind: Text.Encoder }
    inputs: { input: !cel steps.source.result.output }
  - name: packed
    invoke: { kind: Gzip.Encoder }
    inputs: { input: !cel steps.bytes.result.output }
  - name: unpacked
    invoke: { kind: Gzip.Decoder }
    inputs: { input: !cel steps.packed.result.output }
  - name: text
    invoke: { kind: Text.Decoder }
    inputs: { input: !cel steps.unpacked.result.output }
  - invoke: !ref Console.writeLine
    inputs: { output: !cel steps.text.result.text }
