kind: Telo.Library
metadata:
  name: JavaScript
  version: 0.14.1
  description: Runs JavaScript, for logic that expressions cannot say. Telo has deprecated it.
exports:
  kinds: [Script]
---
kind: Telo.Definition
metadata:
  name: Script
  description: Calls the script's `main` with the inputs, and returns what it returns or resolves to.
capability: Telo.Invocable
schema:
  type: object
  required: [code]
  additionalProperties: false
  properties:
    code:
      description: Source that declares `main(input)`. All of it runs again on each call.
      type: string
    inputType:
      description: The type that inputs must have.
      x-telo-ref: { kind: Telo.Type, use: schema }
    outputType:
      description: The type that the result must have.
      x-telo-ref: { kind: Telo.Type, use: schema }
