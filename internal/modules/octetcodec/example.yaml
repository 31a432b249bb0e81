kind: Telo.Application
metadata: { name: Size }
imports:
  Stream: builtin:stream
  Text: builtin:plain-text-codec
  Octet: builtin:octet-codec
  Console: builtin:console
targets:
  - name: source
    invoke: { kind: Stream.Of }
    inputs: { items: [żółw] }
  - name: bytes
    invoke: { kind: Text.Encoder }
    inputs: { input: !cel steps.source.result.output }
  - name: whole
    invoke: { kind: Octet.Decoder }
    inputs: { input: !cel steps.bytes.result.output }
  - invoke: !ref Console.writeLine
    inputs: { output: !interpolate "${{ size(steps.whole.result.bytes) }} bytes" }
