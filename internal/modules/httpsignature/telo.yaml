kind: Telo.Library
metadata:
  name: HttpSignature
  version: 0.1.0
  description: Describes which parts of a request its sender signs, so that a server can verify a webhook.
exports:
  resources: [BasePart]
---
kind: Telo.JsonSchema
metadata: { name: BasePart, description: A piece of what a webhook's sender signs. }
schema:
  type: object
  required: [type]
  additionalProperties: false
  properties:
    type: { description: Where the piece comes from., enum: [literal, header, body] }
    value: { description: The text of a `literal`., type: string }
    header: { description: The name of a `header`., type: string, minLength: 1 }
    pattern: { description: Takes only its first group from the header., type: string }
