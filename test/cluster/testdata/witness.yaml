# It stands for the world outside, and logs what other applications tell it.
kind: Telo.Application
metadata: { name: Witness }
imports: { Http: builtin:http-server, Console: builtin:console }
targets: [!ref server]
---
kind: Http.Server
metadata: { name: server }
port: 8080
mounts: [{ path: /, mount: !ref api }]
---
kind: Http.Api
metadata: { name: api }
routes:
  - request: { method: POST, path: "/{note}" }
    handler: !ref Console.writeLine
    inputs: { output: "noted ${{ request.params.note }}" }
    returns: [{ status: 204 }]
