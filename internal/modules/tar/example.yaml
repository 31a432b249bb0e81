kind: Telo.Application
metadata: { name: Bundle }
imports:
  Text: builtin:plain-text-codec
  Tar: builtin:tar
  Console: builtin:console
targets:
  - name: archive
    invoke: { kind: Tar.Pack }
    inputs: { entries: [{ path: VERSION, contents: 1.4.0 }, { path: docs/NOTE, contents: Keep dry }] }
  - name: note
    invoke: { kind: Tar.Extract }
    inputs: { input: !cel steps.archive.result.output, path: docs/NOTE }
  - name: text
    invoke: { kind: Text.Decoder }
    inputs: { input: !cel steps.note.result.output }
  - invoke: !ref Console.writeLine
    inputs: { output: !cel steps.text.result.text }
