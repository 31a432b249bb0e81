apiVersion: telo.run/v1alpha1
kind: TeloApplication
metadata:
  name: script-handler
spec:
  manifest: |
    kind: Telo.Application
    metadata: { name: App }
    imports: { Http: builtin:http-server, JS: builtin:javascript }
    ports: { http: { env: PORT, default: 8080 } }
    targets: [!ref server]
    ---
    kind: Http.Server
    metadata: { name: server }
    port: !cel ports.http
    mounts: [{ path: /, mount: !ref api }]
    ---
    kind: Http.Api
    metadata: { name: api }
    routes:
      - request: { method: GET, path: /hello }
        handler:
          kind: JS.Script
          code: |
            function main() {
              return { text: Array.from({ length: 200 }, (_, i) => "hi " + i).join() };
            }
        returns: [{ status: 200, content: { text/plain: { body: !cel result.text } } }]
      - request: { method: GET, path: /hoard }
        handler:
          kind: JS.Script
          code: |
            function main() {
              globalThis.kept ??= [];
              for (;;) kept.push("x".repeat(100000));
            }
        returns: [{ status: 204 }]
