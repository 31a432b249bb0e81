kind: Telo.Library
metadata: { name: Billing, description: Adds tax to prices. }
requires: { telo: ">=0.135.0" }
variables:
  rate: { type: number, description: The rate of tax. }
exports:
  kinds: [Discount]
  resources: [total]
---
kind: Telo.Value
metadata: { name: total }
inputType:
  type: object
  additionalProperties: false
  properties:
    net: { type: integer, description: The price in cents. }
outputType:
  type: object
  properties:
    gross: { type: number, description: The price with tax. }
value:
  gross: !cel double(inputs.net) * (1.0 + variables.rate)
---
kind: Telo.Value
metadata: { name: private }
value: 1
---
kind: Telo.Definition
metadata: { name: Discount, description: Takes a share off a price. }
capability: Telo.Invocable
schema:
  type: object
  required: [percent]
  additionalProperties: false
  properties:
    rounding: { enum: [up, down, "null"], default: down, description: Where half a cent goes. }
    percent: { type: number }
    active: { type: boolean }
resources:
  - kind: Telo.Value
    metadata: { name: compute }
    value: !cel self.percent
invoke: !ref compute
---
kind: Telo.Abstract
metadata: { name: Secret }
