kind: Telo.Application
metadata:
  name: Greeter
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
    mount:
      kind: Http.Api
      routes:
        - request: { method: GET, path: /greeting }
          returns:
            - status: 200
              content:
                text/plain:
                  body: !interpolate "${{ variables.greeting }}, from Git"
