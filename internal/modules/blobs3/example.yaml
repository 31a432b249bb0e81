kind: Telo.Application
metadata: { name: Notes }
imports: { Blob: builtin:blob, BlobS3: builtin:blob-s3, Console: builtin:console }
variables:
  endpoint: { env: TELO_TEST_S3_URL, type: string }
secrets:
  keyId: { env: TELO_TEST_S3_KEY_ID, type: string }
  key: { env: TELO_TEST_S3_KEY, type: string }
targets:
  - name: saved
    invoke: { kind: Blob.Put, store: !ref notes }
    inputs: { key: monday.txt, content: !cel "bytes('Water the plants')", contentType: text/plain }
  - invoke: !ref Console.writeLine
    inputs: { output: !cel "'Saved ' + string(steps.saved.result.size) + ' bytes'" }
---
kind: BlobS3.Store
metadata: { name: notes }
endpoint: !cel variables.endpoint
bucket: uploads
prefix: notes/
accessKeyId: !cel secrets.keyId
secretAccessKey: !cel secrets.key
