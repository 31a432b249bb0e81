kind: Telo.Library
metadata:
  name: Blob
  version: 0.2.1
  description: Keeps uploads and other binary content under keys, in any store.
exports:
  kinds: [Store, Put, Get, Head, Delete]
  resources: [Key]
---
kind: Telo.Abstract
metadata:
  name: Store
  description: Where blobs are kept. `blob-fs` has one for a machine, and `blob-s3` one for replicas.
capability: Telo.Provider
---
kind: Telo.JsonSchema
metadata: { name: Key, description: The name of a blob. }
schema:
  description: "The blob's name, such as `invoices/2031/7.pdf`."
  type: string
  minLength: 1
  maxLength: 512
  pattern: "^[A-Za-z0-9][A-Za-z0-9._-]*(/[A-Za-z0-9][A-Za-z0-9._-]*)*$"
---
kind: Telo.Definition
metadata:
  name: Put
  description: Writes a blob. It takes the old one's place only when all of it has arrived.
capability: Telo.Invocable
throws:
  codes:
    ERR_BLOB_TOO_LARGE:
      description: "The content is larger than `maxBytes`, and the store is as it was. The data is `key` and `maxBytes`."
      data:
        type: object
        required: [key, maxBytes]
        additionalProperties: false
        properties: { key: { type: string }, maxBytes: { type: integer } }
schema:
  type: object
  required: [store]
  additionalProperties: false
  properties:
    store: { description: Where to write., x-telo-ref: { kind: Self.Store, use: dependency } }
inputType:
  type: object
  required: [key, content, contentType]
  additionalProperties: false
  properties:
    key: !ref Key
    content:
      description: What to write.
      anyOf: [{ x-telo-type: Telo.Bytes }, { x-telo-type: { name: Telo.Stream, of: Telo.Bytes } }]
    contentType:
      description: "A media type in lower case and without parameters, such as `image/png`."
      type: string
      pattern: "^[a-z0-9][a-z0-9!#$&^_.+-]{0,126}/[a-z0-9][a-z0-9!#$&^_.+-]{0,126}$"
    maxBytes: { description: The most that is written., type: integer, minimum: 0 }
outputType:
  type: object
  required: [key, size, sha256, contentType]
  additionalProperties: false
  properties:
    key: !ref Key
    size: { description: How many bytes were written., type: integer }
    sha256: { description: "Their digest, in hexadecimal.", type: string }
    contentType: { description: The media type., type: string }
---
kind: Telo.Definition
metadata:
  name: Get
  description: Reads a blob as a stream.
capability: Telo.Invocable
throws:
  codes:
    ERR_BLOB_NOT_FOUND:
      description: "The key has no blob. The data is `key`."
      data: { type: object, required: [key], additionalProperties: false, properties: { key: { type: string } } }
    ERR_BLOB_TOO_LARGE:
      description: "The blob is larger than `maxBytes`. The data is `key`, `size` and `maxBytes`."
      data:
        type: object
        required: [key, size, maxBytes]
        additionalProperties: false
        properties: { key: { type: string }, size: { type: integer }, maxBytes: { type: integer } }
schema:
  type: object
  required: [store]
  additionalProperties: false
  properties:
    store: { description: Where to read., x-telo-ref: { kind: Self.Store, use: dependency } }
inputType:
  type: object
  required: [key]
  additionalProperties: false
  properties:
    key: !ref Key
    maxBytes: { description: The size past which the blob is refused unread., type: integer, minimum: 0 }
outputType:
  type: object
  required: [output, size, contentType]
  additionalProperties: false
  properties:
    output: { description: The content., x-telo-type: { name: Telo.Stream, of: Telo.Bytes } }
    size: { description: How many bytes it has., type: integer }
    contentType: { description: Its media type., type: string }
---
kind: Telo.Definition
metadata:
  name: Head
  description: Describes a blob, and reads none of it.
capability: Telo.Invocable
throws:
  codes:
    ERR_BLOB_NOT_FOUND:
      description: "The key has no blob. The data is `key`."
      data: { type: object, required: [key], additionalProperties: false, properties: { key: { type: string } } }
schema:
  type: object
  required: [store]
  additionalProperties: false
  properties:
    store: { description: Where to look., x-telo-ref: { kind: Self.Store, use: dependency } }
inputType:
  type: object
  required: [key]
  additionalProperties: false
  properties:
    key: !ref Key
outputType:
  type: object
  required: [size, contentType]
  additionalProperties: false
  properties:
    size: { description: How many bytes it has., type: integer }
    contentType: { description: Its media type., type: string }
---
kind: Telo.Definition
metadata:
  name: Delete
  description: Removes a blob, if there is one.
capability: Telo.Invocable
schema:
  type: object
  required: [store]
  additionalProperties: false
  properties:
    store: { description: Where to remove it., x-telo-ref: { kind: Self.Store, use: dependency } }
inputType:
  type: object
  required: [key]
  additionalProperties: false
  properties:
    key: !ref Key
outputType:
  type: object
  required: [key]
  additionalProperties: false
  properties:
    key: !ref Key
