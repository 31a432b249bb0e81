apiVersion: telo.run/v1alpha1
kind: TeloApplication
metadata:
  name: slugs
spec:
  manifest: |
    kind: Telo.Application
    metadata: { name: Slugs }
    imports: { Http: builtin:http-server, Slug: builtin:slug }
    ports:
      http: { env: PORT, default: 8080 }
    targets: [!ref server]
    ---
    kind: Http.Server
    metadata: { name: server }
    listen: { port: !cel ports.http }
    mounts: [{ path: /, mount: !ref api }]
    ---
    kind: Http.Api
    metadata: { name: api }
    routes:
      - request: { method: GET, path: "/slug/{title}" }
        handler: { kind: Slug.Maker }
        inputs: { text: !cel request.params.title }
        returns: [{ status: 200, content: { text/plain: { body: !cel result.slug } } }]
        catches: [{ when: !cel error.code == 'ERR_SLUG_EMPTY', status: 422 }]
