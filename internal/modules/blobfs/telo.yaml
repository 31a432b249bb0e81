kind: Telo.Library
metadata:
  name: BlobFs
  version: 0.3.3
  description: Keeps the content that `blob` stores in a folder.
imports:
  Blob: builtin:blob
exports:
  kinds: [Store]
---
kind: Telo.Definition
metadata:
  name: Store
  description: Keeps each blob in a file. Processes that see the same folder share the store.
capability: Telo.Provider
extends: Blob.Store
schema:
  type: object
  required: [root]
  additionalProperties: false
  properties:
    root:
      description: A folder for this store alone, on one file system. The first write makes it.
      type: string
      x-telo-type: { name: Telo.HostPath, entry: directory }
      x-telo-eval: compile
