kind: Telo.Library
metadata:
  name: Timer
  version: 0.10.0
  description: Pauses a sequence of steps for a given time.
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
      description: "How long, such as `250ms` or `2h`."
      type: string
      x-telo-type: Telo.Duration
      x-telo-since: 0.10.0
      minimum: 0
      pattern: '^\s*\d+(\.\d+)?\s*(ms|s|m|h)\s*$'
    value: { description: Anything to pass through. }
outputType:
  type: object
  required: [value]
  additionalProperties: false
  properties:
    value: { description: "The input `value`, or null." }
