# A service that registers its own webhook with a provider, and removes it when it is deleted.
#
#   kubectl create secret generic provider --from-literal=PROVIDER_TOKEN=...
#   kubectl apply -f examples/webhook/application.yaml
#
# The provider here takes PUT and DELETE on /webhooks/<id>. With effect.id as that id, both can be
# repeated safely, and `undo` works even if `do` never got its answer.
apiVersion: telo.run/v1alpha1
kind: TeloApplication
metadata:
  name: orders
spec:
  env:
    - { name: PROVIDER_URL, value: "https://provider.example.com" }
    - { name: CALLBACK_URL, value: "https://orders.example.com/events" }
  envFrom:
    - secretRef: { name: provider }
  manifest: |
    kind: Telo.Application
    metadata: { name: Orders }
    imports:
      Effect: builtin:effect
      Http: builtin:http-server
      Client: builtin:http-client
    variables:
      provider: { env: PROVIDER_URL, type: string }
      callback: { env: CALLBACK_URL, type: string }
    secrets:
      token: { env: PROVIDER_TOKEN, type: string }
    ports:
      http: { env: PORT, default: 8080 }
    targets:
      - !ref server
    ---
    kind: Client.Client
    metadata: { name: provider }
    baseUrl: !cel variables.provider
    headers: { Authorization: !cel "'Bearer ' + secrets.token" }
    throwOnHttpError: true
    ---
    kind: Effect.Action
    metadata: { name: webhook }
    # A new callback registers again under the same id. A rotated token does not.
    inputs: { url: !cel variables.callback }
    do:
      - name: register
        invoke: { kind: Client.Request, client: !ref provider }
        inputs:
          method: PUT
          url: !cel "'/webhooks/' + effect.id"
          body: { url: !cel inputs.url, events: [order.created] }
    outputs: { since: !cel steps.register.result.body.since }
    undo:
      - name: remove
        # One that is gone already counts as removed.
        invoke: { kind: Client.Request, client: !ref provider, success: [200, 204, 404] }
        inputs:
          method: DELETE
          url: !cel "'/webhooks/' + effect.id"
    ---
    kind: Http.Server
    metadata: { name: server }
    listen: { port: !cel ports.http }
    mounts:
      - { path: /, mount: !ref api }
    ---
    kind: Http.Api
    metadata: { name: api }
    routes:
      - request: { method: POST, path: /events }
        returns: [{ status: 204 }]
      - request: { method: GET, path: /status }
        returns:
          - status: 200
            content:
              application/json:
                body: { subscribedSince: !cel resources.webhook.outputs.since }
