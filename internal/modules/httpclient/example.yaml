kind: Telo.Application
metadata: { name: Orders }
imports: { Http: builtin:http-client@0.25.0, Server: builtin:http-server@0.44.2, Console: builtin:console }
ports:
  http: { env: PORT, default: 18472 }
secrets:
  token: { env: SHOP_TOKEN, type: string, default: for-this-example }
targets:
  - !ref main
---
kind: Http.Client
metadata: { name: shop }
baseUrl: !interpolate "http://localhost:${{ ports.http }}"
credential: { kind: Http.BearerToken, token: !cel secrets.token }
retry: { attempts: 3 }
throwOnHttpError: true
---
kind: Telo.Sequence
metadata: { name: main }
with:
  # This stands in for somebody else's API.
  - kind: Server.Server
    metadata: { name: server }
    listen: { address: 127.0.0.1, port: !cel ports.http }
    mounts:
      - mount:
          kind: Server.Api
          routes:
            - request: { method: POST, path: /orders }
              returns: [{ status: 201, content: { application/json: { body: { id: 7 } } } }]
targets:
  - !ref server
steps:
  - name: order
    invoke: { kind: Http.Request, client: !ref shop }
    inputs: { method: POST, url: /orders, body: { item: tea } }
  - name: print
    invoke: !ref Console.writeLine
    inputs: { output: !interpolate "${{ steps.order.result.status }}: order ${{ steps.order.result.body.id }}" }
