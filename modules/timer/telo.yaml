kind: Telo.Library
metadata:
  name: Timer
  version: 0.8.3
  description: Waiting.
exports:
  kinds: [Delay]
---
kind: Telo.Definition
metadata:
  name: Delay
  description: Waits, then returns the value that it was given. Cancellation ends the wait.
capability: Telo.Invocable
schema: { type: object, additionalProperties: false }
inputType:
  type: object
  required: [duration]
  additionalProperties: false
  properties:
    duration:
      description: A number with `ms`, `s`, `m` or `h`.
      type: string
      pattern: '^\s*\d+(\.\d+)?\s*(ms|s|m|h)\s*$'
    value: { description: Anything to pass through. }
outputType:
  type: object
  required: [value]
  additionalProperties: false
  properties:
    value: { description: "The input `value`, or null." }
