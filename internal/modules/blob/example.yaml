kind: Telo.Application
metadata: { name: Receipts }
imports: { Blob: builtin:blob, BlobFs: builtin:blob-fs, Octet: builtin:octet-codec, Console: builtin:console }
variables:
  folder: { env: RECEIPTS, type: string, x-telo-type: Telo.HostPath, default: receipts }
targets:
  - invoke: { kind: Blob.Put, store: !ref receipts }
    inputs: { key: orders/7.txt, content: !cel "bytes('Paid in full')", contentType: text/plain }
  - name: receipt
    invoke: { kind: Blob.Get, store: !ref receipts }
    inputs: { key: orders/7.txt, maxBytes: 1024 }
  - name: whole
    invoke: { kind: Octet.Decoder }
    inputs: { input: !cel steps.receipt.result.output }
  - invoke: !ref Console.writeLine
    inputs: { output: !cel string(steps.whole.result.bytes) }
---
kind: BlobFs.Store
metadata: { name: receipts }
root: !cel variables.folder
