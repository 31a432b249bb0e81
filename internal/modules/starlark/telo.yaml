kind: Telo.Library
metadata:
  name: Starlark
  version: 0.13.3
  description: Runs Starlark, for logic that expressions cannot say. It is a dialect of Python that reaches nothing but its inputs.
exports:
  kinds: [Script]
---
kind: Telo.Definition
metadata:
  name: Script
  description: Calls the script's `run` with the inputs as a dict, and returns what it returns.
capability: Telo.Invocable
schema:
  type: object
  required: [code]
  properties:
    code:
      description: Source that defines `run(input)`. All of it runs again on each call.
      type: string
    inputType:
      description: The type that inputs must have.
      x-telo-ref: { kind: Telo.Type, use: schema }
    outputType:
      description: The type that the result must have.
      x-telo-ref: { kind: Telo.Type, use: schema }
