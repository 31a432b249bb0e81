kind: Telo.Application
metadata: { name: Greeter }
imports: { Http: builtin:http-server, Timer: builtin:timer, Console: builtin:console }
variables:
  edition: { env: EDITION, type: string, default: "1" }
ports:
  http: { env: PORT, default: 80 }
targets:
  - { invoke: !ref Console.writeLine, inputs: { output: the greeter starts } }
  - !ref server
---
kind: Http.Server
metadata: { name: server }
port: !cel ports.http
# This fails at init unless the edition is a number.
baseUrl: "http://greeter/${{ int(variables.edition) }}"
mounts: [{ path: /, mount: !ref api }]
---
kind: Http.Api
metadata: { name: api }
routes:
  - request: { method: POST, path: /greeting }
    # Requests are in flight whenever a pod stops.
    handler: { kind: Timer.Delay }
    inputs: { duration: 20ms }
    returns: [{ status: 200, content: { text/plain: { body: "hello ${{ variables.edition }}" } } }]
