kind: Telo.Library
metadata: { name: Money }
---
kind: Telo.JsonSchema
metadata: { name: Price }
schema:
  type: object
  properties: { amount: { $ref: "#/$defs/Positive" }, currency: { default: EUR }, parts: { items: { $ref: "telo://Self/Price" } } }
  $defs: { Positive: { type: number, minimum: 0 } }
