kind: Telo.Library
metadata:
  name: HttpServer
  version: 0.44.2
  description: Serves HTTP APIs and static files. A server listens on a port, and mounts APIs, folders and a reference page under paths.
lang: en
imports:
  HttpDispatch: builtin:http-dispatch
  Codec: builtin:codec
  Auth: builtin:auth
  HttpSignature: builtin:http-signature
exports:
  kinds:
    - Server
    - Api
    - Reference
    - Static
    - CredentialSource
    - FromAuthorization
    - FromBasic
    - FromHeader
    - FromQuery
    - FromCookie
    - FromClientCertificate
    - FromForwardedIdentity
    - FromBodySignature
    - FromMessageSignature
---
kind: Telo.Definition
metadata:
  name: Server
  description: Listens on a port and serves its mounts, from when it is run as a target.
capability: Telo.Service
throws:
  codes:
    ERR_REQUEST_BODY_TOO_LARGE:
      description: The server answers 413, because the body is past `maxBodyBytes`. No `catches` see it.
      displayMessage: The request body is larger than the {$maxBodyBytes} bytes this server accepts.
      data: { type: object, required: [maxBodyBytes], properties: { maxBodyBytes: { type: integer }, contentLength: { type: integer } } }
    ERR_HOST_NOT_SERVED:
      description: The server answers 421, because of `unknownHosts`. No `catches` see it.
      displayMessage: This server does not serve the host {$host}.
      data: { type: object, required: [host], properties: { host: { type: string } } }
    ERR_HTTP_UNAUTHENTICATED:
      description: The server answers 401, because a credential is absent, malformed or refused.
      displayMessage: Authentication is required to access this resource.
      data: { type: object, required: [reason], properties: { reason: { type: string } } }
    ERR_HTTP_AUTHENTICATION_THROTTLED:
      description: The server answers 429, because of `throttle`.
      displayMessage: Too many sign-in attempts. Try again in {$retryAfter} seconds.
      data: { type: object, required: [retryAfter], properties: { retryAfter: { type: integer } } }
    ERR_HTTP_FORBIDDEN:
      description: The server answers 403, because the policy denies the action.
      displayMessage: You are not allowed to perform this action.
      data: { type: object, properties: { requiredScopes: { type: array, items: { type: string } } } }
    ERR_HTTP_CROSS_ORIGIN_REFUSED:
      description: The server answers 403, because another site sent a request that a cookie authenticates.
      displayMessage: This request came from another site and was refused.
    ERR_HTTP_ACCESS_CHECK_UNAVAILABLE:
      description: The server answers 503, because a source, a verifier, the policy or the throttle failed.
      displayMessage: The access check could not be completed. Try again later.
      data: { type: object, required: [stage], properties: { stage: { type: string } } }
schema:
  type: object
  required: [mounts]
  if: { not: { required: [port] } }
  then: { required: [listen] }
  properties:
    listen:
      description: The socket.
      type: object
      required: [port]
      additionalProperties: false
      properties:
        address: { description: "The address to listen on. `127.0.0.1` keeps other machines out.", type: string, default: 0.0.0.0, x-telo-eval: compile }
        port:
          description: The port to listen on, usually one of the application's `ports`.
          type: integer
          minimum: 1
          maximum: 65535
          x-telo-type: Telo.TcpPort
          x-telo-eval: compile
    host: { description: "What `listen.address` was before 0.38.", type: string, x-telo-eval: compile }
    port:
      description: What `listen.port` was before 0.38.
      type: integer
      minimum: 1
      maximum: 65535
      x-telo-type: Telo.TcpPort
      x-telo-eval: compile
    baseUrl: { description: "Before 0.38, the URL that clients use, for the OpenAPI document.", type: string, x-telo-eval: compile }
    tls:
      description: Serves HTTPS. Leave it out behind a proxy that ends TLS.
      type: object
      required: [cert, key]
      additionalProperties: false
      x-telo-eval: compile
      if: { required: [clientCertificate], properties: { clientCertificate: { enum: [optional, required] } } }
      then: { required: [clientCa], properties: { clientCa: { minItems: 1 } } }
      else: { not: { required: [clientCa] } }
      properties:
        cert: { description: The server's chain of certificates., $ref: "#/$defs/PemSource" }
        key: { description: The private key of `cert`., $ref: "#/$defs/PemSource" }
        passphrase: { description: Opens a `key` that is encrypted., type: string }
        clientCertificate:
          description: "`required` refuses a client whose certificate `clientCa` has not signed. `optional` only says so in `request.clientCertificate`."
          type: string
          enum: [none, optional, required]
          default: none
        clientCa: { description: The authorities that sign the clients' certificates., type: array, items: { $ref: "#/$defs/PemSource" } }
        minVersion: { description: The oldest protocol to speak., type: string, enum: [TLSv1.2, TLSv1.3], default: TLSv1.2 }
    forwardedClientCertificate:
      description: Takes `request.clientCertificate` from a header that a proxy sets. It needs `trustProxy`.
      type: object
      required: [header, format]
      additionalProperties: false
      x-telo-eval: compile
      properties:
        header: { description: The header's name., type: string, minLength: 1 }
        format: { description: "As Envoy, nginx or Traefik writes it.", type: string, enum: [xfcc, pem, base64-der] }
    maxBodyBytes: { description: "The most bytes of a request's body, unless its route says otherwise. By default 1 MiB.", type: integer, minimum: 1, x-telo-eval: compile }
    trustForwardedHeaders:
      description: Believe every proxy, and take the OpenAPI document's URL from X-Forwarded-Proto and X-Forwarded-Host.
      type: boolean
      default: false
      x-telo-eval: compile
    trustProxy:
      description: >-
        How many proxies stand in front, or true for any number. `request.ip` then comes from X-Forwarded-For, which
        a client can forge if there are fewer. It wins over `trustForwardedHeaders`.
      type: [boolean, integer]
      x-telo-eval: compile
    openapi:
      description: >-
        The start of an OpenAPI document, such as `info`, `security` and `components.securitySchemes`. The mounted
        routes are added to it, and a `Reference` serves it.
      type: object
      required: [info]
      x-telo-eval: compile
      properties:
        info:
          description: The document's `info`.
          type: object
          required: [title, version]
          properties:
            title: { description: The API's name., type: string }
            version: { description: The API's version., type: string }
    mounts:
      description: What is served, and where.
      type: array
      x-telo-eval: compile
      items:
        type: object
        required: [mount]
        additionalProperties: false
        properties:
          path: { description: "The prefix of its paths. By default, none.", type: string }
          hostnames:
            description: The hosts that it answers, as references to the application's `needs`. By default, all.
            type: array
            minItems: 1
            items: { x-telo-schema-from: HttpDispatch.Request/$defs/Hostname }
          mount:
            description: An API, static files, a reference page, or a kind made of one.
            x-telo-ref: { kind: Telo.Mount, use: dependency, throwsThrough: true }
          when: { description: False leaves the mount out. It is decided at startup., type: boolean, default: true }
          guard:
            description: Is called for each request to a route of this mount, before the body is read. It refuses one by throwing.
            type: object
            required: [invoke]
            additionalProperties: false
            properties:
              invoke:
                description: What is called. Its result is not used.
                x-telo-ref: { kind: Telo.Executable, use: trigger.inbound, inputs: /inputs }
              inputs:
                description: Its inputs, computed from a `request` without `params` and `body`.
                type: object
                additionalProperties: true
                x-telo-context:
                  type: object
                  additionalProperties: false
                  properties:
                    request: &head
                      type: object
                      additionalProperties: false
                      properties:
                        query: &open { type: object, additionalProperties: true }
                        headers: *open
                        path: &text { type: string }
                        method: *text
                        ip: *text
                        lang: *text
                        host: *text
                        cookies: &texts { type: object, additionalProperties: *text }
                        tls: &tls { type: [object, "null"], additionalProperties: false, properties: { protocol: *text } }
                        clientCertificate: &certificate
                          type: [object, "null"]
                          additionalProperties: false
                          properties:
                            subject: *texts
                            issuer: *texts
                            serialNumber: *text
                            fingerprint256: *text
                            validFrom: { x-telo-type: Telo.Timestamp }
                            validTo: { x-telo-type: Telo.Timestamp }
                            subjectAltNames: { type: array, items: *text }
                            pem: *text
                            verified: { type: boolean }
                            via: *text
                        principal: &principal
                          type: object
                          additionalProperties: false
                          properties: &callerFields
                            subject: *text
                            kind: *text
                            via: *text
                            issuer: &textOrNull { type: [string, "null"] }
                            org: *textOrNull
                            acr: *textOrNull
                            sessionId: *textOrNull
                            scopes: &words { type: array, items: *text }
                            roles: *words
                            permissions: *words
                            amr: *words
                            claims: *open
                            authenticatedAt: {}
              catches:
                description: Responses for the errors that it throws, as in a route. The server's `catches` get the rest.
                x-telo-outcome-list: catches
                x-telo-catches-for: invoke
                x-telo-schema-from: HttpDispatch.Outcomes/$defs/Catches
                x-telo-context:
                  type: object
                  additionalProperties: false
                  properties:
                    request: *head
                    error: &error
                      type: object
                      additionalProperties: false
                      properties: { code: *text, message: *text, data: *open, displayMessage: { type: [object, "null"] } }
                    problem: &problem
                      type: object
                      additionalProperties: false
                      properties:
                        type: *text
                        title: { type: [string, "null"] }
                        status: { type: integer }
                        detail: { type: [string, "null"] }
                        code: *text
                        data: { type: [object, "null"], additionalProperties: true }
          authentication:
            description: Who may call the routes of this mount. See [authentication](../authentication.md).
            type: object
            additionalProperties: false
            properties:
              verifiers:
                description: Tried in order. The first whose credential the request has decides.
                type: array
                minItems: 1
                items:
                  type: object
                  required: [verifier, from]
                  additionalProperties: false
                  properties:
                    verifier: { description: What judges the credential., x-telo-ref: { kind: Auth.Verifier, use: dependency } }
                    from: { description: What finds it in the request., x-telo-ref: { kind: Self.CredentialSource, use: dependency } }
              anonymous: { description: "What becomes of a request without a credential. By default, `deny`.", type: string, enum: [allow, deny], x-telo-eval: compile }
              throttle:
                description: Bounds how many credentials of one client are refused.
                type: object
                required: [budget]
                additionalProperties: false
                properties:
                  budget: { description: The `RateLimit.Budget` that counts them., x-telo-ref: { kind: Telo.Invocable, use: dependency } }
                  key:
                    description: "Who the client is, from `request`. By default its IP address, or its /64 in IPv6."
                    type: string
                    x-telo-context: { type: object, properties: { request: *open } }
          authorization:
            description: Whether the caller may do what a request is to do.
            type: object
            required: [policy, action]
            additionalProperties: false
            properties:
              policy: { description: What decides., x-telo-ref: { kind: Auth.Policy, use: dependency } }
              action:
                description: What the request is to do. It may be computed from a `request` without `body`.
                type: string
                x-telo-context: &asking
                  type: object
                  additionalProperties: false
                  properties:
                    request:
                      type: object
                      additionalProperties: false
                      properties:
                        { params: *open, query: *open, headers: *open, path: *text, method: *text, ip: *text, lang: *text, host: *text, cookies: *texts, tls: *tls, clientCertificate: *certificate, principal: *principal }
              resource: { description: "What it is done to, computed likewise. By default, null.", x-telo-context: *asking }
          protectedResource:
            description: Publishes where to get a token for this mount, by RFC 9728.
            type: object
            additionalProperties: false
            properties:
              scopesSupported: { description: The scopes that it knows., type: array, items: *text }
              resourceName: { description: Its name for people., type: string }
              resourceDocumentation: { description: The URL of its manual., type: string }
              resourcePolicyUri: { description: That of its policy on data., type: string }
              resourceTosUri: { description: That of its terms., type: string }
          logging:
            description: The access log under this path.
            type: object
            additionalProperties: false
            properties:
              level:
                description: The lowest level that is kept. `warn` leaves only responses with a 5xx status.
                type: string
                enum: [trace, debug, info, warn, error, fatal]
    catches:
      description: Responses for the errors that no route, API or guard has caught, as in a route.
      x-telo-outcome-list: catches
      x-telo-catches-for:
        slot: ""
        raises: [ERR_HTTP_UNAUTHENTICATED, ERR_HTTP_AUTHENTICATION_THROTTLED, ERR_HTTP_FORBIDDEN, ERR_HTTP_CROSS_ORIGIN_REFUSED, ERR_HTTP_ACCESS_CHECK_UNAVAILABLE]
      x-telo-schema-from: HttpDispatch.Outcomes/$defs/Catches
      x-telo-context:
        type: object
        additionalProperties: false
        properties:
          request:
            type: object
            additionalProperties: false
            properties: { path: *text, method: *text, ip: *text, lang: *text, host: *text, cookies: *texts, tls: *tls, clientCertificate: *certificate, principal: { type: [object, "null"], additionalProperties: false, properties: *callerFields } }
          error: *error
          problem: *problem
    unknownHosts:
      description: "`reject` answers 421 for a host that no mount's `hostnames` match, unless it is an IP address."
      type: string
      enum: [serve, reject]
      default: serve
      x-telo-eval: compile
    preferredLanguages:
      description: Computes from `request` the languages to try before those of Accept-Language.
      type: array
      items: *text
      x-telo-context:
        type: object
        additionalProperties: false
        properties:
          request:
            type: object
            additionalProperties: false
            properties: { query: *open, headers: *open, path: *text, method: *text, ip: *text, host: *text, cookies: *texts, tls: *tls, clientCertificate: *certificate }
    contentTypeParsers:
      description: Media types of request bodies to accept, beside JSON, plain text and multipart.
      type: array
      x-telo-eval: compile
      items:
        type: object
        required: [contentType]
        additionalProperties: false
        not: { required: [parser, stream] }
        properties:
          contentType: { description: "The media type, or `*` for all others. By default its body is text.", type: string }
          parser:
            description: Is called with the text as `body`. Its result becomes the request's body.
            x-telo-ref: { kind: Telo.Executable, use: trigger.inbound }
          stream: { description: "Hands the body unread, as a stream of bytes, to the routes that have no schema to check it by.", type: boolean }
    cors:
      description: Lets pages of other origins call the server.
      type: object
      additionalProperties: false
      x-telo-eval: compile
      properties:
        origin:
          description: "One origin, a list, `*` (the default), true for whichever asks, or false for none."
          oneOf: [{ type: string }, { type: boolean }, &list { type: array, items: { type: string } }]
        methods:
          description: The allowed methods. By default GET, HEAD and POST.
          oneOf: &textOrList [{ type: string }, *list]
        allowedHeaders: { description: "The allowed request headers. By default, those asked for.", oneOf: *textOrList }
        exposedHeaders: { description: The response headers that pages may read., oneOf: *textOrList }
        credentials: { description: Allows cookies and HTTP authentication., type: boolean }
        maxAge: { description: For how many seconds a browser may remember a preflight., type: integer }
        cacheControl:
          description: The Cache-Control of preflights, or its `max-age` in seconds.
          oneOf: [{ type: integer }, { type: string }]
        preflightContinue: { description: Passes preflights on to an OPTIONS route., type: boolean }
        optionsSuccessStatus: { description: The status of a preflight. By default 204., type: integer }
        preflight: { description: False leaves OPTIONS requests to the routes., type: boolean }
        strictPreflight: { description: False accepts a preflight without Origin or Access-Control-Request-Method., type: boolean }
        hideOptionsRoute: { description: False lists preflights in the OpenAPI document., type: boolean }
    notFoundHandler:
      description: Answers the requests that no route takes.
      type: object
      properties:
        invoke:
          description: The handler. Without `returns`, its result's `status`, `headers` and `body` are the response.
          x-telo-ref: { kind: Telo.Executable, use: trigger.inbound, inputs: /inputs }
        inputs:
          description: The handler's inputs, computed from `request`.
          type: object
          additionalProperties: true
          x-telo-context:
            type: object
            additionalProperties: false
            properties:
              request: &request
                type: object
                x-telo-context-from: request/schema
                properties:
                  query: *open
                  body: {}
                  headers: *open
                  params: *open
                  path: *text
                  method: *text
                  ip: *text
                  lang: *text
                  host: *text
                  cookies: *texts
                  tls: *tls
                  clientCertificate: *certificate
        returns:
          description: Responses for the handler's result, as in a route.
          x-telo-outcome-list: returns
          x-telo-schema-from: HttpDispatch.Outcomes/$defs/Returns
          x-telo-context:
            type: object
            properties: { request: *request, result: *open }
        catches:
          description: Responses for errors that the handler throws, as in a route.
          x-telo-outcome-list: catches
          x-telo-catches-for: invoke
          x-telo-schema-from: HttpDispatch.Outcomes/$defs/Catches
          x-telo-context:
            type: object
            properties: { request: *request, error: *open, problem: *problem }
  $defs:
    PemSource:
      type: object
      additionalProperties: false
      oneOf: [{ required: [pem] }, { required: [file] }]
      properties:
        pem: { description: The PEM text., type: string }
        file: { description: "A file that holds it, which is read at startup.", type: string, x-telo-type: { name: Telo.HostPath, entry: file } }
status:
  type: object
  additionalProperties: false
  properties:
    localUrl: { description: "Where this machine reaches the server, once it listens. It is no public address.", x-telo-type: Telo.Url }
---
kind: Telo.Definition
metadata:
  name: Api
  description: Routes, each of which checks a request, calls a handler and renders what comes of it.
capability: Telo.Mount
topology: Router
schema:
  type: object
  required: [routes]
  properties:
    routes:
      description: The routes. Their order does not matter, since the most specific path wins.
      type: array
      x-telo-topology-role: entries
      items:
        type: object
        required: [request, returns]
        additionalProperties: false
        properties:
          operationId: { description: The operation's name in OpenAPI., type: string }
          summary: { description: One line for OpenAPI., type: string }
          description: { description: More text for OpenAPI., type: string }
          tags: { description: The operation's groups in OpenAPI., type: array, items: { type: string } }
          request:
            description: The `method` and `path` to match, and a `schema` for `params`, `query`, `body`, `headers` and `cookies`.
            x-telo-topology-role: matcher
            x-telo-integers-since: 0.33.0
            x-telo-schema-from: HttpDispatch.Request/$defs/Matcher
          maxBodyBytes: { description: "The most bytes of a body, in place of the server's limit.", type: integer, minimum: 1, x-telo-eval: compile }
          inputs:
            description: The handler's inputs, computed from `request`.
            type: object
            additionalProperties: true
            x-telo-context:
              type: object
              additionalProperties: false
              properties:
                request:
                  type: object
                  x-telo-context-from: request/schema
                  properties:
                    query: &open { type: object, additionalProperties: true }
                    body: {}
                    headers: *open
                    params: *open
                    path: &text { type: string }
                    method: *text
                    ip: *text
                    lang: *text
                    host: *text
                    cookies: &texts { type: object, additionalProperties: *text }
                    tls: &tls { type: [object, "null"], additionalProperties: false, properties: { protocol: *text } }
                    clientCertificate: &certificate
                      type: [object, "null"]
                      additionalProperties: false
                      properties:
                        subject: *texts
                        issuer: *texts
                        serialNumber: *text
                        fingerprint256: *text
                        validFrom: { x-telo-type: Telo.Timestamp }
                        validTo: { x-telo-type: Telo.Timestamp }
                        subjectAltNames: { type: array, items: *text }
                        pem: *text
                        verified: { type: boolean }
                        via: *text
                    principal: &principal
                      type: object
                      additionalProperties: false
                      properties: &callerFields
                        subject: *text
                        kind: *text
                        via: *text
                        issuer: &textOrNull { type: [string, "null"] }
                        org: *textOrNull
                        acr: *textOrNull
                        sessionId: *textOrNull
                        scopes: &words { type: array, items: *text }
                        roles: *words
                        permissions: *words
                        amr: *words
                        claims: *open
                        authenticatedAt: {}
          authentication:
            description: Each field replaces that of the mount's `authentication`.
            type: object
            additionalProperties: false
            properties:
              verifiers:
                description: Tried in order. The first whose credential the request has decides.
                type: array
                minItems: 1
                items:
                  type: object
                  required: [verifier, from]
                  additionalProperties: false
                  properties:
                    verifier: { description: What judges the credential., x-telo-ref: { kind: Auth.Verifier, use: dependency } }
                    from: { description: What finds it in the request., x-telo-ref: { kind: Self.CredentialSource, use: dependency } }
              anonymous: { description: "What becomes of a request without a credential. By default, `deny`.", type: string, enum: [allow, deny], x-telo-eval: compile }
              throttle:
                description: Bounds how many credentials of one client are refused.
                type: object
                required: [budget]
                additionalProperties: false
                properties:
                  budget: { description: The `RateLimit.Budget` that counts them., x-telo-ref: { kind: Telo.Invocable, use: dependency } }
                  key:
                    description: "Who the client is, from `request`. By default its IP address, or its /64 in IPv6."
                    type: string
                    x-telo-context: { type: object, properties: { request: *open } }
          authorization:
            description: Replaces the mount's.
            type: object
            required: [policy, action]
            additionalProperties: false
            properties:
              policy: { description: What decides., x-telo-ref: { kind: Auth.Policy, use: dependency } }
              action:
                description: What the request is to do. It may be computed from a `request` without `body`.
                type: string
                x-telo-context: &asking
                  type: object
                  additionalProperties: false
                  properties:
                    request:
                      type: object
                      additionalProperties: false
                      properties:
                        { params: *open, query: *open, headers: *open, path: *text, method: *text, ip: *text, lang: *text, host: *text, cookies: *texts, tls: *tls, clientCertificate: *certificate, principal: *principal }
              resource: { description: "What it is done to, computed likewise. By default, null.", x-telo-context: *asking }
          handler:
            description: What is called for each request. A route without one only renders.
            x-telo-topology-role: handler
            x-telo-ref: { kind: Telo.Executable, use: trigger.inbound, inputs: /inputs }
            x-telo-context:
              type: object
              additionalProperties: false
              properties: { inputs: *open, result: *open }
          returns:
            description: Responses for the handler's `result`. The first whose `when` holds is sent, or else the one without.
            type: array
            x-telo-outcome-list: returns
            x-telo-context:
              type: object
              additionalProperties: false
              properties:
                request: &request
                  type: object
                  x-telo-context-from: request/schema
                  properties: { path: *text, method: *text, ip: *text, lang: *text, host: *text, cookies: *texts, tls: *tls, clientCertificate: *certificate, principal: *principal }
                result: { type: object, additionalProperties: true, x-telo-context-ref-from: handler/outputType }
            items:
              type: object
              required: [status]
              additionalProperties: false
              properties:
                status: &status { description: The status code., type: integer, minimum: 100, maximum: 599 }
                when: { description: The condition for this response. That of a stream cannot read `result`., type: boolean }
                mode:
                  description: "`buffer`, the default, sends `body`. `stream` sends the result's `output` through `encoder`."
                  type: string
                  enum: [buffer, stream]
                headers: &headers
                  description: Response headers, other than Content-Type. A list repeats one.
                  type: object
                  additionalProperties: &header { type: [string, array], items: { type: string } }
                cookies: &cookies
                  description: The cookies to set or clear, each declared with [http-dispatch](http-dispatch.md).
                  x-telo-schema-from: HttpDispatch.Outcomes/$defs/Cookies
                content:
                  description: The body for each media type, among which the Accept header chooses. Absent for an empty response.
                  type: object
                  additionalProperties:
                    type: object
                    additionalProperties: false
                    properties:
                      body: { description: "Text and bytes are sent as they are, and the rest as JSON. By default, the result." }
                      schema: { description: "Checks the body, removes what it does not declare, and goes into OpenAPI.", type: object }
                      encoder:
                        description: Turns the stream into bytes.
                        x-telo-ref: { kind: Codec.Encoder, use: call }
                      headers: &typeHeaders
                        description: Headers for this media type, which win over the others. Cookies add up.
                        type: object
                        additionalProperties: *header
              oneOf:
                - properties:
                    mode: { const: buffer }
                    content:
                      type: object
                      additionalProperties: { type: object, not: { required: [encoder] } }
                - required: [mode, content]
                  properties:
                    mode: { const: stream }
                    content:
                      type: object
                      minProperties: 1
                      additionalProperties: { type: object, required: [encoder], not: { required: [body] } }
          catches:
            description: Responses for an `error` that the handler throws. The API's `catches` get the rest.
            type: array
            x-telo-outcome-list: catches
            x-telo-catches-for:
              slot: handler
              raises: &refusals [ERR_HTTP_UNAUTHENTICATED, ERR_HTTP_AUTHENTICATION_THROTTLED, ERR_HTTP_FORBIDDEN, ERR_HTTP_CROSS_ORIGIN_REFUSED, ERR_HTTP_ACCESS_CHECK_UNAVAILABLE]
            x-telo-context:
              type: object
              additionalProperties: false
              properties:
                request: *request
                error: &error
                  type: object
                  additionalProperties: false
                  properties: { code: *text, message: *text, data: *open, displayMessage: { type: [object, "null"] } }
                problem: &problem
                  type: object
                  additionalProperties: false
                  properties:
                    type: *text
                    title: { type: [string, "null"] }
                    status: { type: integer }
                    detail: { type: [string, "null"] }
                    code: *text
                    data: { type: [object, "null"], additionalProperties: true }
            items:
              type: object
              required: [status]
              additionalProperties: false
              properties:
                status: *status
                when: { description: The condition for this response., type: boolean }
                headers: *headers
                cookies: *cookies
                content:
                  description: The body for each media type, among which the Accept header chooses.
                  type: object
                  additionalProperties:
                    type: object
                    additionalProperties: false
                    properties:
                      body: { description: "The body. Under `application/problem+json` it is by default the error's `problem`." }
                      schema: { description: Checks the body., type: object }
                      headers: *typeHeaders
    catches:
      description: Responses for the errors that a route has not caught, as in a route. The server's `catches` get the rest.
      x-telo-outcome-list: catches
      x-telo-catches-for: { slot: "", raises: *refusals }
      x-telo-schema-from: HttpDispatch.Outcomes/$defs/Catches
      x-telo-context:
        type: object
        additionalProperties: false
        properties:
          request:
            type: object
            additionalProperties: false
            properties: { path: *text, method: *text, ip: *text, lang: *text, host: *text, cookies: *texts, tls: *tls, clientCertificate: *certificate, principal: { type: [object, "null"], additionalProperties: false, properties: *callerFields } }
          error: *error
          problem: *problem
---
kind: Telo.Definition
metadata:
  name: Reference
  description: Serves the server's OpenAPI document as a page, and as `openapi.json` and `openapi.yaml` beside it.
capability: Telo.Mount
schema:
  type: object
  additionalProperties: false
  properties:
    title: { description: "The page's title. By default, the API's.", type: string, x-telo-eval: compile }
    theme:
      description: The page's accent colour.
      type: string
      default: default
      x-telo-eval: compile
      enum: [default, alternate, moon, purple, solarized, bluePlanet, deepSpace, saturn, kepler, elysiajs, fastify, mars, laserwave, none]
  x-telo-referrer-rules:
    - referrer: Self.Server
      condition: !cel has(referrer.openapi)
      code: HTTP_REFERENCE_WITHOUT_OPENAPI
      message: "mounts a Reference but declares no `openapi:` block; add `openapi.info` to the server"
---
kind: Telo.Definition
metadata:
  name: Static
  description: Serves the files of a folder, with ranges and conditional requests.
capability: Telo.Mount
schema:
  type: object
  required: [root]
  properties:
    root:
      description: The folder. One that comes with the manifest is written `!module-path ./public`.
      type: string
      x-telo-type: { name: Telo.HostPath, entry: directory }
      x-telo-since: 0.33.0
      x-telo-eval: compile
    index: { description: The file that stands for a folder., type: string, default: index.html, x-telo-eval: compile }
    spaFallback:
      description: Answers with the root's index where there is no file, for pages that do their own routing.
      type: boolean
      default: false
      x-telo-eval: compile
    maxAge: { description: For how many seconds files may be cached., type: integer, minimum: 0, x-telo-eval: compile }
    immutable: { description: Tells caches that files never change. It needs `maxAge`., type: boolean, default: false, x-telo-eval: compile }
---
kind: Telo.JsonSchema
metadata: { name: AuthScheme, description: The name of a scheme of HTTP authentication. }
schema: { type: string, pattern: "^[!#$%&'*+.^_`|~0-9A-Za-z-]+$" }
---
kind: Telo.Abstract
metadata:
  name: CredentialSource
  description: Finds a credential in a request, and returns it as an `Auth.Presentation`, or null if there is none.
capability: Telo.Invocable
throws:
  codes:
    ERR_HTTP_CREDENTIAL_MALFORMED: { description: The credential is there and cannot be read. The server answers 401. }
inputType:
  description: The request.
  type: object
  properties:
    method: { description: Its method., type: string }
    path: { description: Its path., type: string }
    host: { description: Its host., type: string }
    targetUri: { description: Its whole URL., type: string }
    headers: { description: "Its headers, with names in lower case.", type: object }
    query: { description: Its query., type: object }
    cookies: { description: Its cookies., type: object }
    ip: { description: The client's address., type: string }
    tls: { description: Its TLS session., type: [object, "null"] }
    clientCertificate: { description: The client's certificate., type: [object, "null"] }
    body: { description: "Its body, for the sources that read signatures.", x-telo-type: Telo.Bytes }
outputType: { anyOf: [!ref Auth.Presentation, { type: "null" }] }
---
kind: Telo.Definition
metadata:
  name: FromAuthorization
  description: Finds a token in the header Authorization.
capability: Telo.Invocable
extends: Self.CredentialSource
outputType: { anyOf: [!ref Auth.TokenPresentation, { type: "null" }] }
schema:
  type: object
  required: [schemes]
  additionalProperties: false
  x-telo-eval: compile
  properties:
    schemes: { description: "Those that it may come under, such as `Bearer`.", type: array, minItems: 1, items: { $ref: "telo://Self/AuthScheme" } }
---
kind: Telo.Definition
metadata:
  name: FromBasic
  description: Finds a name and a password in the header Authorization.
capability: Telo.Invocable
extends: Self.CredentialSource
outputType: { anyOf: [!ref Auth.BasicPresentation, { type: "null" }] }
schema:
  type: object
  additionalProperties: false
---
kind: Telo.Definition
metadata:
  name: FromHeader
  description: Finds a token that is a whole header.
capability: Telo.Invocable
extends: Self.CredentialSource
outputType: { anyOf: [!ref Auth.TokenPresentation, { type: "null" }] }
schema:
  type: object
  required: [header, scheme]
  additionalProperties: false
  x-telo-eval: compile
  properties:
    header: { description: The header's name., type: string, minLength: 1 }
    scheme: { description: "What a client is asked for, such as `ApiKey`.", $ref: "telo://Self/AuthScheme" }
---
kind: Telo.Definition
metadata:
  name: FromQuery
  description: Finds a token in the query. Proxies and browsers keep URLs, so prefer a header.
capability: Telo.Invocable
extends: Self.CredentialSource
outputType: { anyOf: [!ref Auth.TokenPresentation, { type: "null" }] }
schema:
  type: object
  required: [parameter, scheme]
  additionalProperties: false
  x-telo-eval: compile
  properties:
    parameter: { description: The parameter's name., type: string, minLength: 1 }
    scheme: { description: "What a client is asked for, such as `ApiKey`.", $ref: "telo://Self/AuthScheme" }
---
kind: Telo.Definition
metadata:
  name: FromCookie
  description: Finds a token in a cookie. A request that may change something must then come from the site's own pages.
capability: Telo.Invocable
extends: Self.CredentialSource
outputType: { anyOf: [!ref Auth.TokenPresentation, { type: "null" }] }
schema:
  type: object
  required: [cookie, scheme]
  additionalProperties: false
  x-telo-eval: compile
  properties:
    cookie: { description: The cookie., x-telo-ref: { kind: HttpDispatch.Cookie, use: dependency } }
    scheme: { description: "What a client is asked for, such as `Session`.", $ref: "telo://Self/AuthScheme" }
    trustedOrigins:
      description: "Other sites whose pages count as its own, each as `https://host`."
      type: array
      items: { type: string, pattern: '^https?://[^/?#@*\sA-Z]+$' }
---
kind: Telo.Definition
metadata:
  name: FromClientCertificate
  description: Finds the client's certificate, whether `verified` or not.
capability: Telo.Invocable
extends: Self.CredentialSource
outputType: { anyOf: [!ref Auth.CertificatePresentation, { type: "null" }] }
schema:
  type: object
  required: [scheme]
  additionalProperties: false
  x-telo-eval: compile
  properties:
    scheme: { description: "What a client is asked for, such as `Certificate`.", $ref: "telo://Self/AuthScheme" }
---
kind: Telo.Definition
metadata:
  name: FromForwardedIdentity
  description: Finds whom a proxy has authenticated. The proxy must remove that header from what clients send.
capability: Telo.Invocable
extends: Self.CredentialSource
outputType: { anyOf: [!ref Auth.AssertedPresentation, { type: "null" }] }
schema:
  type: object
  required: [header, scheme]
  additionalProperties: false
  x-telo-eval: compile
  properties:
    header: { description: The header's name., type: string, minLength: 1 }
    scheme: { description: "What a client is asked for, such as `Proxy`.", $ref: "telo://Self/AuthScheme" }
---
kind: Telo.Definition
metadata:
  name: FromBodySignature
  description: Finds a webhook's signatures, and puts together what they are of.
capability: Telo.Invocable
extends: Self.CredentialSource
outputType: { anyOf: [!ref Auth.SignaturePresentation, { type: "null" }] }
schema:
  type: object
  required: [signature, base, scheme]
  additionalProperties: false
  x-telo-eval: compile
  properties:
    scheme: { description: "What a client is asked for, such as `Signature`.", $ref: "telo://Self/AuthScheme" }
    signature:
      description: Where the signatures are.
      type: object
      required: [header, encoding]
      additionalProperties: false
      properties:
        header: { description: The header's name., type: string, minLength: 1 }
        pattern: { description: "Its first group is a signature, at each match. By default, the whole header is one.", type: string }
        encoding: { description: How a signature is written., type: string, enum: [hex, base64, base64url] }
    timestamp:
      description: Where the time of signing is. `base` must have that header.
      type: object
      required: [header, unit]
      additionalProperties: false
      properties:
        header: { description: The header's name., type: string, minLength: 1 }
        pattern: { description: "Its first group is the time. By default, the whole header is.", type: string }
        unit: { description: What is counted since 1970., type: string, enum: [seconds, milliseconds] }
    base:
      description: "What is signed, as [parts](http-signature.md) that are joined. One is the body."
      type: array
      items: { $ref: "telo://HttpSignature/BasePart" }
---
kind: Telo.Definition
metadata:
  name: FromMessageSignature
  description: Finds a signature of RFC 9421, and puts together what it is of.
capability: Telo.Invocable
extends: Self.CredentialSource
outputType: { anyOf: [!ref Auth.SignaturePresentation, { type: "null" }] }
schema:
  type: object
  required: [components, scheme]
  additionalProperties: false
  x-telo-eval: compile
  properties:
    scheme: { description: "What a client is asked for, such as `Signature`.", $ref: "telo://Self/AuthScheme" }
    label: { description: "The signature's name. Without it, a request may have only one.", type: string, minLength: 1 }
    components:
      description: "The least that it must cover, such as `@method` and `@target-uri`. Only `content-digest` covers the body."
      type: array
      minItems: 1
      items: { type: string }
