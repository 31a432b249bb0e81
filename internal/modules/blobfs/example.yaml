kind: Telo.Application
metadata: { name: Notes }
imports: { Blob: builtin:blob, BlobFs: builtin:blob-fs, Console: builtin:console }
variables:
  folder: { env: NOTES, type: string, x-telo-type: Telo.HostPath, default: notes }
targets:
  - name: saved
    invoke: { kind: Blob.Put, store: !ref notes }
    inputs: { key: monday.txt, content: !cel "bytes('Water the plants')", contentType: text/plain }
  - invoke: !ref Console.writeLine
    inputs: { output: !cel "'Saved ' + string(steps.saved.result.size) + ' bytes'" }
---
kind: BlobFs.Store
metadata: { name: notes }
root: !cel variables.folder
