kind: Telo.Application
metadata: { name: Orders }
imports: { Http: builtin:http-client, Server: builtin:http-server, Run: builtin:run, Console: builtin:console }
ports:
  http: { env: PORT, default: 18472 }
targets:
  - !ref main
---
kind: Http.Client
metadata: { name: shop }
baseUrl: "http://localhost:${{ ports.http }}"
retry: { attempts: 3 }
throwOnHttpError: true
---
kind: Run.Sequence
metadata: { name: main }
with:
  # This stands in for somebody else's API.
  - kind: Server.Server
    metadata: { name: server }
    host: 127.0.0.1
    port: !cel ports.http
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
    inputs: { output: "${{ steps.order.result.status }}: order ${{ steps.order.result.body.id }}" }
