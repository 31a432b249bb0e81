kind: Telo.Library
metadata:
  name: Slug
  version: 0.1.0
  description: Turns titles into parts of URLs.
exports:
  kinds: [Maker]
---
kind: Telo.Definition
metadata:
  name: Maker
  description: Joins the words of a text, in lower case.
capability: Telo.Invocable
schema:
  type: object
  additionalProperties: false
  properties:
    separator: { description: What stands between two words., type: string, enum: ["-", "_"], default: "-" }
inputType:
  type: object
  required: [text]
  properties:
    text: { description: A title., type: string }
outputType:
  type: object
  required: [slug]
  properties:
    slug: { description: The title as a part of a URL., type: string }
throws:
  codes:
    ERR_SLUG_EMPTY: { description: The text has no letter or digit. }
