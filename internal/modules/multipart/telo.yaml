kind: Telo.Library
metadata:
  name: Multipart
  version: 0.5.0
  description: Reads and writes bodies of several parts, such as the uploads of a form.
exports:
  kinds: [Encoder, Decoder, Reader, ReadPart]
  resources: [Part]
---
kind: Telo.Definition
metadata:
  name: Encoder
  description: Joins parts into a body, and gives the media type to send it with.
capability: Telo.Invocable
schema: { type: object, additionalProperties: false }
inputType:
  type: object
  required: [parts]
  additionalProperties: false
  properties:
    parts:
      description: The parts.
      type: array
      minItems: 1
      items:
        type: object
        required: [content]
        additionalProperties: false
        properties:
          content:
            description: Text, bytes or a stream of bytes.
            anyOf:
              - type: string
              - x-telo-type: Telo.Bytes
              - x-telo-type: { name: Telo.Stream, of: Telo.Bytes }
          contentType: { description: The media type of the content., type: string }
          name: { description: The name of the form's field., type: string }
          filename: { description: The name of the uploaded file., type: string }
          headers:
            description: More headers. They win over those made from the fields above.
            type: object
            additionalProperties: { type: string }
    subtype: { description: "What follows `multipart/`, such as `related` or `mixed`.", type: string, default: form-data }
    boundary: { description: "A boundary to use in place of a random one. No part may contain it.", type: string }
outputType:
  type: object
  required: [output, contentType, boundary]
  additionalProperties: false
  properties:
    output: { description: The body., x-telo-type: { name: Telo.Stream, of: Telo.Bytes } }
    contentType: { description: "The body's Content-Type, with its boundary.", type: string }
    boundary: { description: The boundary alone., type: string }
---
kind: Telo.Definition
metadata:
  name: Decoder
  description: Reads a whole body into a list of its parts.
capability: Telo.Invocable
throws:
  codes:
    ERR_MULTIPART_MALFORMED:
      description: "The body is not multipart. `reason` is `boundary-missing`, `truncated`, `header-malformed` or `header-too-large`."
      x-telo-since: 0.4.0
      data: { type: object, required: [reason], additionalProperties: false, properties: { reason: { type: string } } }
    ERR_MULTIPART_LIMIT_EXCEEDED:
      description: The body is past the `limit` whose value is `max`. `part` counts from 0, and `name` is that part's.
      x-telo-since: 0.4.0
      data:
        type: object
        required: [limit, max]
        additionalProperties: false
        properties: { limit: { type: string }, max: { type: integer }, part: { type: integer }, name: { type: string } }
schema: { type: object, additionalProperties: false }
inputType:
  type: object
  required: [input, contentType]
  additionalProperties: false
  properties:
    input: { description: The body., x-telo-type: { name: Telo.Stream, of: Telo.Bytes } }
    contentType: { description: "The body's Content-Type, with its boundary.", type: string }
    maxPartBytes: { description: The most content that a part may have. By default 8 MiB., type: integer, minimum: 1 }
    maxParts: { description: The most parts. By default 1000., type: integer, minimum: 1 }
    maxTotalBytes: { description: "The most bytes of the body, by default 16 MiB. More than 64 MiB needs a Reader.", type: integer, minimum: 1 }
outputType:
  type: object
  required: [parts]
  additionalProperties: false
  properties:
    parts:
      description: The parts.
      type: array
      items:
        type: object
        required: [content, headers]
        additionalProperties: false
        properties:
          content: { description: The content., x-telo-type: Telo.Bytes }
          contentType: { description: "Its media type, if it has one.", type: string }
          name: { description: The name of the form's field., type: string }
          filename: { description: "The file's name as the sender wrote it, which may be any path.", type: string }
          headers: { description: All its headers by their names in lower case., type: object, additionalProperties: { type: string } }
---
kind: Telo.JsonSchema
metadata: { name: Part }
schema:
  type: object
  required: [content, headers]
  additionalProperties: false
  properties:
    content: { description: The content., x-telo-type: { name: Telo.Stream, of: Telo.Bytes } }
    contentType: { description: "Its media type, if it has one.", type: string }
    name: { description: The name of the form's field., type: string }
    filename: { description: "The file's name as the sender wrote it, which may be any path.", type: string }
    headers: { description: All its headers by their names in lower case., type: object, additionalProperties: { type: string } }
---
kind: Telo.Definition
metadata:
  name: Reader
  description: Reads a body of any size as a stream of parts. Going on to the next part skips the rest of this one.
capability: Telo.Invocable
throws:
  codes:
    ERR_MULTIPART_MALFORMED:
      description: "The body is not multipart. `reason` is `boundary-missing`, `truncated`, `header-malformed` or `header-too-large`."
      x-telo-since: 0.4.0
      data: { type: object, required: [reason], additionalProperties: false, properties: { reason: { type: string } } }
    ERR_MULTIPART_LIMIT_EXCEEDED:
      description: The body is past the `limit` whose value is `max`. `part` counts from 0, and `name` is that part's.
      x-telo-since: 0.4.0
      data:
        type: object
        required: [limit, max]
        additionalProperties: false
        properties: { limit: { type: string }, max: { type: integer }, part: { type: integer }, name: { type: string } }
schema: { type: object, additionalProperties: false }
inputType:
  type: object
  required: [input, contentType]
  additionalProperties: false
  properties:
    input: { description: The body., x-telo-type: { name: Telo.Stream, of: Telo.Bytes } }
    contentType: { description: "The body's Content-Type, with its boundary.", type: string }
    maxPartBytes: { description: "The most content that a part may have, also one that is skipped. By default, any.", type: integer, minimum: 1 }
    maxParts: { description: The most parts. By default 1000., type: integer, minimum: 1 }
    maxTotalBytes: { description: "The most bytes to read of the body. By default, any.", type: integer, minimum: 1 }
outputType:
  type: object
  required: [parts]
  additionalProperties: false
  properties:
    parts:
      description: The parts, each a `Part` as `ReadPart` gives it.
      x-telo-type: { name: Telo.Stream, of: { $ref: "telo://Self/Part" } }
---
kind: Telo.Definition
metadata:
  name: ReadPart
  description: Gives the first part of a name, with its content as a stream. It skips the parts before, and reads none after.
capability: Telo.Invocable
throws:
  codes:
    ERR_MULTIPART_MALFORMED:
      description: "The body is not multipart. `reason` is `boundary-missing`, `truncated`, `header-malformed` or `header-too-large`."
      data: { type: object, required: [reason], additionalProperties: false, properties: { reason: { type: string } } }
    ERR_MULTIPART_LIMIT_EXCEEDED:
      description: The body is past the `limit` whose value is `max`. `part` counts from 0, and `name` is that part's.
      data:
        type: object
        required: [limit, max]
        additionalProperties: false
        properties: { limit: { type: string }, max: { type: integer }, part: { type: integer }, name: { type: string } }
    ERR_MULTIPART_PART_MISSING:
      description: No part has the `name`.
      data: { type: object, required: [name], additionalProperties: false, properties: { name: { type: string } } }
schema: { type: object, additionalProperties: false }
inputType:
  type: object
  required: [input, contentType, name]
  additionalProperties: false
  properties:
    name: { description: The name of the form's field., type: string }
    input: { description: The body., x-telo-type: { name: Telo.Stream, of: Telo.Bytes } }
    contentType: { description: "The body's Content-Type, with its boundary.", type: string }
    maxPartBytes: { description: "The most content that a part may have, also one that is skipped. By default, any.", type: integer, minimum: 1 }
    maxParts: { description: The most parts. By default 1000., type: integer, minimum: 1 }
    maxTotalBytes: { description: "The most bytes to read of the body. By default, any.", type: integer, minimum: 1 }
outputType: { $ref: "telo://Self/Part" }
