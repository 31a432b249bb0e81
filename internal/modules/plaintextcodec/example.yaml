kind: Telo.Application
metadata: { name: Greeting }
imports:
  Stream: builtin:stream
  Text: builtin:plain-text-codec
  Console: builtin:console
targets:
  - name: source
    invoke: { kind: Stream.Of }
    inputs: { items: ["Hello, ", { delta: world }] }
  - name: bytes
    invoke: { kind: Text.Encoder }
    inputs: { input: !cel steps.source.result.output }
  - name: text
    invoke: { kind: Text.Decoder }
    inputs: { input: !cel steps.bytes.result.output }
  - invoke: !ref Console.writeLine
    inputs: { output: !cel steps.text.result.text }
