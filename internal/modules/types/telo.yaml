kind: Telo.Library
metadata:
  name: Type
  version: 0.13.2
  description: The older name of `Telo.JsonSchema`, which needs no import.
exports:
  kinds: [JsonSchema]
---
kind: Telo.Definition
metadata:
  name: JsonSchema
  description: A named type. It has the fields and the behaviour of `Telo.JsonSchema`.
extends: Telo.JsonSchema
