kind: Telo.Library
metadata:
  name: Log
  version: 0.3.1
  description: Writes structured records to the application's log.
exports:
  kinds: [Emit]
  resources: [emit]
---
kind: Telo.Definition
metadata:
  name: Emit
  description: Writes one record, unless its level is below the application's. `Log.emit` is an instance of it.
capability: Telo.Invocable
schema: { type: object, additionalProperties: false }
inputType:
  type: object
  required: [level, message]
  additionalProperties: false
  properties:
    level: { description: How grave it is. `fatal` ends nothing., type: string, enum: [trace, debug, info, warn, error, fatal] }
    message: { description: "What happened. Keep it the same each time, so that it can be searched for.", type: string }
    attributes: { description: The particulars., type: object }
outputType: { type: object, additionalProperties: false }
---
kind: Self.Emit
metadata: { name: emit }
