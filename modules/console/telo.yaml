kind: Telo.Library
metadata:
  name: Console
  version: 0.17.4
  description: Standard input and output.
exports:
  kinds: [WriteLine]
  resources: [writeLine]
---
kind: Telo.Definition
metadata:
  name: WriteLine
  description: Prints one line.
capability: Telo.Invocable
schema: { type: object, additionalProperties: false }
inputType:
  type: object
  required: [output]
  additionalProperties: false
  properties:
    output: { type: string, description: The text. }
---
kind: Self.WriteLine
metadata: { name: writeLine }
