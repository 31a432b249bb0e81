# The four forms of a type field, a $ref into a nested library, extends, and byte and stream slots.
kind: Telo.Application
metadata: { name: Test }
imports: { Run: builtin:run, Http: builtin:http-server, Shop: ./shop }
ports: { http: { env: PORT, default: 8080 } }
targets: [!ref server]
---
kind: Telo.JsonSchema
metadata: { name: Child }
extends: Parent
schema: { properties: { child: { default: true } } }
---
kind: Telo.JsonSchema
metadata: { name: Parent }
schema: { type: object, required: [n], properties: { n: { type: integer }, parent: { default: true } } }
---
kind: Run.Sequence
metadata: { name: main }
steps:
  - { name: byName, invoke: { kind: Run.Value, inputType: Parent, value: !cel inputs }, inputs: { n: 1 } }
  - { name: byRef, invoke: { kind: Run.Value, inputType: !ref Child , value: !cel inputs }, inputs: { n: 2 } }
  - name: inline
    invoke:
      kind: Run.Value
      outputType: { kind: Telo.JsonSchema, name: Parent, schema: { n: { type: integer } } }
      value: { n: 3 }
  - name: raw
    invoke:
      kind: Run.Value
      inputType: { properties: { data: { x-telo-type: Telo.Bytes }, feed: { x-telo-type: Telo.Stream } } }
      value: !cel size(inputs.data)
    inputs: { data: !include-bytes shop/telo.yaml }
  - { name: nested, invoke: !ref Shop.price }
  - name: shape
    try: [{ name: negative, invoke: !ref Shop.price , inputs: { amount: !cel dyn(-1) } }]
    catch: [{ name: refused, invoke: { kind: Run.Value, value: !cel inputs.code }, inputs: { code: !cel error.code } }]
outputs:
  all: !cel "json([steps.byName.result, steps.byRef.result, steps.inline.result.n + 1, steps.raw.result > 0, steps.nested.result, steps.refused.result])"
---
kind: Http.Server
metadata: { name: server }
port: !cel ports.http
mounts: [{ path: /, mount: !ref api }]
---
kind: Http.Api
metadata: { name: api }
routes:
  - request: { method: GET, path: /all }
    handler: !ref main
    returns: [{ status: 200, content: { text/plain: { body: !cel result.all } } }]
