kind: Telo.Application
metadata: { name: Shop }
requires: { telo: ">=0.135.0" }
imports:
  Console: builtin:console
  Http: builtin:http-server
  Billing:
    source: ./billing
    variables: { rate: 0.2 }
include: [parts/*.yaml]
variables:
  audience: { env: AUDIENCE, type: string, default: world, description: Who is greeted. }
secrets:
  token: { env: TOKEN, type: string }
ports:
  http: { env: PORT, default: 8080 }
targets:
  - !ref main
  - !ref server
---
kind: Http.Server
metadata: { name: server }
port: !cel ports.http
mounts:
  - path: /
    mount: !ref api
---
kind: Http.Api
metadata: { name: api }
routes:
  - request:
      method: GET
      path: /total
      schema:
        query:
          type: object
          properties:
            cents: { type: integer, description: The price before tax. }
    handler: !ref Billing.total
    inputs: { net: !cel request.query.cents }
    returns:
      - status: 200
        content: { application/json: { body: !cel result } }
---
kind: Telo.Sequence
metadata: { name: main, description: Greets and bills. }
inputType:
  type: object
  properties:
    orders: { type: array, default: [], items: { $ref: "telo://Self/Order" } }
steps:
  - name: bill
    invoke: !ref Billing.total
    inputs: { net: 100 }
  - name: greet
    invoke: !ref Console.writeLine
    inputs:
      output: !interpolate "Hello, ${{ variables.audience }}"
  - name: hidden
    value: !cel size(secrets.token)
---
kind: Telo.JsonSchema
metadata: { name: Order }
schema:
  type: object
  properties:
    id: { type: string }
    cents: { type: integer }
---
kind: Telo.Function
metadata: { name: twice, description: Doubles a number. }
params: [{ name: amount, schema: { type: integer } }]
returns: { schema: { type: integer } }
body: !cel amount * 2
