kind: Telo.Library
metadata:
  name: BlobS3
  version: 0.1.0
  description: Keeps the content that `blob` stores in Amazon S3 or a service with its API, where replicas share it.
imports:
  Blob: builtin:blob
exports:
  kinds: [Store]
---
kind: Telo.Definition
metadata:
  name: Store
  description: Keeps each blob as an object in a bucket. It starts only if it can list the bucket.
capability: Telo.Provider
extends: Blob.Store
schema:
  type: object
  required: [endpoint, bucket, accessKeyId, secretAccessKey]
  additionalProperties: false
  x-telo-eval: compile
  properties:
    endpoint: { description: "The service's URL without the bucket, such as `https://s3.eu-west-1.amazonaws.com`.", type: string }
    region: { description: The region that requests are signed for., type: string, pattern: "^[A-Za-z0-9_-]+$", default: us-east-1 }
    bucket: { description: A bucket that exists., type: string, pattern: "^[A-Za-z0-9][A-Za-z0-9._-]*$", maxLength: 255 }
    prefix:
      description: "What is put in front of each key. It is written as a key is, with a slash at its end: `uploads/`."
      type: string
      pattern: "^([A-Za-z0-9][A-Za-z0-9._-]*/)*$"
      maxLength: 511
      default: ""
    plainNames:
      description: "Leaves the `!` off the names of objects, for a bucket that other programs share. Changing it hides the blobs that are there."
      type: boolean
      default: false
    virtualHosted: { description: "Names the bucket in the host, and not in the path, for a service that demands it.", type: boolean, default: false }
    accessKeyId: { description: The id of the key that signs requests., type: string }
    secretAccessKey: { description: That key., type: string }
    sessionToken: { description: The token that comes with a temporary key., type: string }
    timeout:
      description: The longest wait for the answer to a request, which may carry 5 MiB, or for more of a download.
      x-telo-type: Telo.Duration
      exclusiveMinimum: 0
      default: 1m
