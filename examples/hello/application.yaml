apiVersion: telo.run/v1alpha1
kind: TeloApplication
metadata:
  name: hello
spec:
  env:
    - name: GREETING
      value: Hello
  manifest: |
    kind: Telo.Application
    metadata:
      name: Hello
    imports:
      Http: builtin:http-server
    variables:
      greeting: { env: GREETING, type: string }
    ports:
      http: { env: PORT, default: 8080 }
    targets:
      - !ref server
    ---
    kind: Http.Server
    metadata:
      name: server
    listen: { port: !cel ports.http }
    mounts:
      - path: /
        mount: !ref api
    ---
    kind: Http.Api
    metadata:
      name: api
    routes:
      - request: { method: GET, path: "/greet/{name}" }
        handler: !ref greet
        inputs:
          name: !cel "request.params.name"
        returns:
          - status: 200
            content:
              application/json:
                body: !cel "result"
    ---
    kind: Telo.Value
    metadata:
      name: greet
    value:
      message: !interpolate "${{ variables.greeting }}, ${{ inputs.name }}!"
