kind: Telo.Library
metadata:
  name: Multipart
  version: 0.2.2
  description: Bodies of several parts, such as the uploads of a form.
exports:
  kinds: [Encoder, Decoder, Reader]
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
schema: { type: object, additionalProperties: false }
inputType:
  type: object
  required: [input, contentType]
  additionalProperties: false
  properties:
    input: { description: The body., x-telo-type: { name: Telo.Stream, of: Telo.Bytes } }
    contentType: { description: "The body's Content-Type, with its boundary.", type: string }
    maxPartBytes:
      description: The most bytes that the body, and so each part, may have. More than 64 MiB needs a Reader.
      type: integer
      minimum: 1
      default: 8388608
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
kind: Telo.Definition
metadata:
  name: Reader
  description: Reads a body of any size as a stream of parts. Going on to the next part skips the rest of this one.
capability: Telo.Invocable
schema: { type: object, additionalProperties: false }
inputType:
  type: object
  required: [input, contentType]
  additionalProperties: false
  properties:
    input: { description: The body., x-telo-type: { name: Telo.Stream, of: Telo.Bytes } }
    contentType: { description: "The body's Content-Type, with its boundary.", type: string }
outputType:
  type: object
  required: [parts]
  additionalProperties: false
  properties:
    parts:
      description: The parts.
      x-telo-type:
        name: Telo.Stream
        of:
          type: object
          required: [content, headers]
          additionalProperties: false
          properties:
            content: { description: The content., x-telo-type: { name: Telo.Stream, of: Telo.Bytes } }
            contentType: { description: "Its media type, if it has one.", type: string }
            name: { description: The name of the form's field., type: string }
            filename: { description: "The file's name as the sender wrote it, which may be any path.", type: string }
            headers: { description: All its headers by their names in lower case., type: object, additionalProperties: { type: string } }
