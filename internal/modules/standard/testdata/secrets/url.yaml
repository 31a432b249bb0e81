kind: Telo.Application
metadata: { name: App }
imports: { Http: builtin:http-client }
secrets:
  token: { env: TOKEN, type: string }
targets:
  # Nothing listens on the application's own port 1.
  - invoke: { kind: Http.Request }
    inputs: { url: "http://localhost:1/${{ urlEncode(secrets.token) }}?key=${{ urlEncode(secrets.token) }}" }
