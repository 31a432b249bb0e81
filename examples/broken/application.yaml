# This compiles, but `billing` cannot be initialized: REGION is not a key of ENDPOINTS. The three
# resources that depend on it are deferred. Set REGION to "eu", and all four come up.
apiVersion: telo.run/v1alpha1
kind: TeloApplication
metadata:
  name: broken
spec:
  env:
    - name: REGION
      value: mars
    - name: ENDPOINTS
      value: '{"eu": "https://billing.eu.example", "us": "https://billing.us.example"}'
  manifest: |
    kind: Telo.Application
    metadata:
      name: Broken
    imports:
      Http: builtin:http-server
      Client: builtin:http-client
    variables:
      region: { env: REGION, type: string }
      endpoints: { env: ENDPOINTS, type: object }
    ports:
      http: { env: PORT, default: 8080 }
    targets:
      - !ref server
    ---
    kind: Client.Client
    metadata:
      name: billing
    baseUrl: !cel "variables.endpoints[variables.region]"
    ---
    kind: Client.Request
    metadata:
      name: listInvoices
    client: !ref billing
    url: /invoices
    ---
    kind: Http.Api
    metadata:
      name: api
    routes:
      - request: { method: GET, path: /invoices }
        handler: !ref listInvoices
        returns:
          - status: 200
            content:
              application/json:
                body: !cel "result.body"
    ---
    kind: Http.Server
    metadata:
      name: server
    listen: { port: !cel ports.http }
    mounts:
      - path: /
        mount: !ref api
