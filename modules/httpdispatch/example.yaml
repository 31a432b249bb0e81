kind: Telo.Application
metadata: { name: Endpoints }
imports: { HttpDispatch: builtin:http-dispatch, Console: builtin:console }
targets:
  - invoke: { kind: Self.Announcer, request: { method: GET, path: /health } }
---
kind: Telo.Definition
metadata: { name: Announcer }
capability: Telo.Invocable
schema:
  type: object
  properties:
    # The field takes what the `request` of a route does.
    request: { x-telo-schema-from: HttpDispatch.Request/$defs/Matcher }
resources:
  - kind: Console.WriteLine
    metadata: { name: print }
invoke: { kind: Console.WriteLine, name: print }
inputs: { output: "${{ self.request.method }} ${{ self.request.path }}" }
