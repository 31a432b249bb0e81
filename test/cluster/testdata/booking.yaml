kind: Telo.Application
metadata: { name: Booking }
imports: { Http: builtin:http-server, Client: builtin:http-client, Effect: builtin:effect, Kube: builtin:kube, Schedule: builtin:scheduler }
variables:
  witness: { env: WITNESS, type: string }
  elsewhere: { env: ELSEWHERE, type: string }
  edition: { env: EDITION, type: string, default: "1" }
targets: [!ref server, !ref seconds]
---
kind: Client.Request
metadata: { name: tell }
throwOnHttpError: true
---
kind: Effect.Action
metadata: { name: room }
do: [{ name: book, invoke: !ref tell, inputs: { method: POST, url: "${{ variables.witness }}/do" } }]
undo: [{ name: cancel, invoke: !ref tell, inputs: { method: POST, url: "${{ variables.witness }}/undo" } }]
---
# It is in another namespace, so only the manager can remove it when this one is deleted.
kind: Kube.Object
metadata: { name: made }
object: { apiVersion: v1, kind: ConfigMap, metadata: { name: made, namespace: !cel variables.elsewhere } }
---
kind: Schedule.Cron
metadata: { name: seconds }
cron: "* * * * * *"
invoke: !ref tell
inputs: { method: POST, url: "${{ variables.witness }}/tick-${{ nowSeconds() }}" }
---
kind: Http.Server
metadata: { name: server }
port: 8080
mounts: [{ path: /, mount: !ref api }]
---
kind: Http.Api
metadata: { name: api }
routes:
  - request: { method: POST, path: /greeting }
    returns: [{ status: 200, content: { text/plain: { body: "hello ${{ variables.edition }}" } } }]
