# Prices a basket of many lines: a large JSON body, and expressions that loop over it.
kind: Telo.Application
metadata: { name: BasketBench, version: 1.0.0 }
imports:
  Http: oci://ghcr.io/telorun/http-server@0.28.0
  Run: oci://ghcr.io/telorun/run@0.25.0
targets:
  - !ref server
ports:
  http: { env: PORT, default: 8845 }
---
kind: Http.Server
metadata: { name: server }
host: 127.0.0.1
port: !cel "ports.http"
mounts:
  - path: /v1
    mount: !ref api
---
kind: Http.Api
metadata: { name: api }
routes:
  - request:
      path: /quotes
      method: POST
      schema:
        body:
          type: object
          required: [country, lines]
          properties:
            country: { type: string }
            lines: { type: array }
    handler: !ref quote
    inputs: !cel "request.body"
    returns:
      - status: 200
        content:
          application/json:
            body: !cel "result"
---
kind: Run.Value
metadata: { name: quote }
value:
  valid: !cel "inputs.lines.all(l, has(l.sku) && size(l.sku) > 3 && l.quantity >= 1.0)"
  amounts: !cel "inputs.lines.map(l, double(l.quantity) * l.price)"
  bulk: !cel "inputs.lines.filter(l, l.quantity > 5.0 && l.unit == 'box').map(l, l.sku)"
  weighed: !cel "size(inputs.lines.filter(l, l.unit in ['kg', 'g'] && double(l.price) < 40.0))"
  careful: !cel "size(inputs.lines.filter(l, 'fragile' in l.labels || 'cold' in l.labels))"
  unlabelled: !cel "inputs.lines.exists(l, size(l.labels) == 0 && l.sku.startsWith('X'))"
  shipping: !cel "inputs.country == 'DE' ? 4.9 : inputs.country in ['AT', 'NL'] ? 9.9 : 19.9"
  note: "${{ size(inputs.lines) }} lines to ${{ inputs.country }}"
