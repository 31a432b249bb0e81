kind: Telo.Application
metadata: { name: Squares }
imports: { Http: builtin:http-server@0.44.2, Client: builtin:http-client@0.25.0, Run: builtin:run, Console: builtin:console }
ports:
  http: { env: PORT, default: 18471 }
targets:
  - !ref main
---
kind: Http.Api
metadata: { name: api }
routes:
  - request:
      method: GET
      path: /squares/{side}
      schema:
        params: { type: object, properties: { side: { type: number, minimum: 0 } } }
    inputs: { side: !cel request.params.side }
    handler: { kind: Telo.Value, value: { area: !cel inputs.side * inputs.side } }
    returns:
      - status: 200
        content:
          application/json:
            body: { area: !cel result.area }
---
kind: Run.Iteration
metadata: { name: visit }
collection: ["1.5", "-1"]
steps:
  - name: get
    invoke: { kind: Client.Request }
    inputs: { url: !interpolate "http://localhost:${{ ports.http }}/v1/squares/${{ item }}" }
  - name: print
    invoke: !ref Console.writeLine
    inputs: { output: !cel json(steps.get.result.body) }
---
# A real service lists its server in the application's own `targets`. This one lives only while the steps run.
kind: Telo.Sequence
metadata: { name: main }
with:
  - kind: Http.Server
    metadata: { name: server }
    listen: { address: 127.0.0.1, port: !cel ports.http }
    mounts:
      - { path: /v1, mount: !ref api }
targets:
  - !ref server
steps:
  - { name: visit, invoke: !ref visit }
