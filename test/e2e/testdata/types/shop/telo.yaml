kind: Telo.Library
metadata: { name: Shop }
imports: { Run: builtin:run, Money: ./money.yaml }
exports: { resources: [price] }
---
kind: Run.Value
metadata: { name: price }
inputType: { kind: Telo.JsonSchema, schema: { $ref: "telo://Money/Price" } }
value: !cel inputs
