kind: Telo.Application
metadata: { name: Progress }
imports:
  Stream: builtin:stream
  Text: builtin:plain-text-codec
  Sse: builtin:sse-codec@0.15.0
  Console: builtin:console
targets:
  - name: source
    invoke: { kind: Stream.Of }
    inputs: { items: [{ event: progress, id: 1, data: { percent: 50 } }, { data: done }] }
  - name: events
    invoke: { kind: Sse.Encoder }
    inputs: { input: !cel steps.source.result.output }
  - name: text
    invoke: { kind: Text.Decoder }
    inputs: { input: !cel steps.events.result.output }
  - invoke: !ref Console.writeLine
    inputs: { output: !cel steps.text.result.text }
