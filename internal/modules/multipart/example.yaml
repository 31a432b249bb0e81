kind: Telo.Application
metadata: { name: Upload }
imports:
  Multipart: builtin:multipart@0.5.0
  Console: builtin:console
targets:
  - name: form
    invoke: { kind: Multipart.Encoder }
    inputs:
      parts:
        - { name: title, content: Minutes }
        - { name: file, filename: minutes.txt, contentType: text/plain, content: Nothing was decided. }
  - name: received
    invoke: { kind: Multipart.Decoder }
    inputs: { input: !cel steps.form.result.output, contentType: !cel steps.form.result.contentType }
  - invoke: !ref Console.writeLine
    inputs: { output: !cel "steps.received.result.parts[1].filename" }
