kind: Telo.Library
metadata:
  name: YAML
  version: 0.11.1
  description: Parses YAML text while the application runs.
exports:
  kinds: [Parse]
---
kind: Telo.Definition
metadata:
  name: Parse
  description: Reads YAML 1.2 text into a list of documents.
capability: Telo.Invocable
throws:
  codes:
    ERR_PARSE_FAILED: { description: "The text cannot be read. `data.errors` lists a `message` and a `code`." }
schema: { type: object, additionalProperties: false }
inputType:
  type: object
  required: [text]
  additionalProperties: false
  properties:
    text: { type: string, description: The YAML. }
outputType:
  type: object
  required: [docs]
  additionalProperties: false
  properties:
    docs: { type: array, items: {}, description: The value of each document that is not empty or null. }
