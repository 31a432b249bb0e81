kind: Telo.Library
metadata:
  name: HttpClient
  version: 0.25.0
  description: Calls HTTP APIs, with shared settings, credentials, retries and streams.
exports:
  kinds: [Client, Request, Credential, BearerToken, ApiKeyHeader, BasicAuth, QueryKey]
---
kind: Telo.Abstract
metadata:
  name: Credential
  description: Sees each request of a client before it is sent, and returns the headers or query that authenticate it.
capability: Telo.Invocable
inputType:
  type: object
  required: [request]
  additionalProperties: false
  properties:
    request:
      description: The request without this credential.
      type: object
      required: [method, url]
      additionalProperties: false
      properties:
        method: { description: Its method., type: string }
        url: { description: Its whole URL., type: string }
        headers: { description: "Its headers, with names in lower case.", type: object, additionalProperties: &text { type: string } }
        query: { description: The `query` that the call gave., type: object, additionalProperties: *text }
    forceRefresh: { description: "True after a 401, when nothing cached should be used.", type: boolean, default: false }
outputType:
  type: object
  additionalProperties: false
  properties:
    headers: { description: "Headers that win over the client's, but not over the call's.", type: object, additionalProperties: *text }
    query: { description: Query parameters that the call does not set itself., type: object, additionalProperties: *text }
---
kind: Telo.Definition
metadata:
  name: BearerToken
  description: Sends a fixed token in the Authorization header.
capability: Telo.Invocable
extends: Self.Credential
throws:
  codes:
    ERR_INVALID_CREDENTIAL: { description: The token is empty. }
schema:
  type: object
  required: [token]
  additionalProperties: false
  properties:
    token: { description: "The token, usually one of `secrets`.", type: string, x-telo-eval: compile }
    scheme: { description: The word before the token., type: string, default: Bearer, x-telo-eval: compile }
---
kind: Telo.Definition
metadata:
  name: ApiKeyHeader
  description: Sends a fixed key in a header of your choice.
capability: Telo.Invocable
extends: Self.Credential
throws:
  codes:
    ERR_INVALID_CREDENTIAL: { description: The header's name or the key is empty. }
schema:
  type: object
  required: [header, key]
  additionalProperties: false
  properties:
    header: { description: "The header's name, such as `x-api-key`.", type: string, x-telo-eval: compile }
    key: { description: "The key, usually one of `secrets`.", type: string, x-telo-eval: compile }
    prefix: { description: "Text before the key, with its space if it needs one.", type: string, x-telo-eval: compile }
---
kind: Telo.Definition
metadata:
  name: BasicAuth
  description: Sends a user and a password in the Basic scheme, as UTF-8.
capability: Telo.Invocable
extends: Self.Credential
throws:
  codes:
    ERR_INVALID_CREDENTIAL: { description: The user is blank. }
schema:
  type: object
  required: [username, password]
  additionalProperties: false
  properties:
    username: { description: "The user, without a colon.", type: string, minLength: 1, pattern: "^[^:]*$", x-telo-eval: compile }
    password: { description: "The password, which may be empty.", type: string, x-telo-eval: compile }
---
kind: Telo.Definition
metadata:
  name: QueryKey
  description: Sends a fixed key as a query parameter. Prefer a header, since URLs end up in logs.
capability: Telo.Invocable
extends: Self.Credential
throws:
  codes:
    ERR_INVALID_CREDENTIAL: { description: The parameter's name or the key is empty. }
schema:
  type: object
  required: [parameter, key]
  additionalProperties: false
  properties:
    parameter: { description: The parameter's name., type: string, x-telo-eval: compile }
    key: { description: "The key, usually one of `secrets`.", type: string, x-telo-eval: compile }
---
kind: Telo.Definition
metadata:
  name: Client
  description: Settings that the requests to one API share. It sends nothing by itself.
capability: Telo.Provider
schema:
  type: object
  properties:
    baseUrl: { description: Goes before each URL that is not absolute., type: string }
    headers: { description: Headers for every request., type: object, additionalProperties: { type: string } }
    timeout: { description: The milliseconds that one attempt may take., type: integer, minimum: 1, default: 10000 }
    followRedirects: { description: False returns a redirect as the response., type: boolean, default: true }
    throwOnHttpError: { description: The default for its requests., type: boolean }
    retry:
      description: The policy of the requests that have none of their own.
      type: object
      additionalProperties: false
      x-telo-fragment: RetryPolicy
      properties:
        attempts: { description: "How many times to try again. By default, none.", type: integer, minimum: 0 }
        initialDelay: { description: "The first wait, as a duration or in milliseconds. By default 250ms.", anyOf: &delay [{ type: integer, minimum: 0 }, { x-telo-type: Telo.Duration, minimum: 0 }] }
        factor: { description: What multiplies each wait. By default 2., type: number, minimum: 1 }
        maxDelay: { description: The longest wait. By default 32s., anyOf: *delay }
        jitter: { description: "`full`, the default, waits a random part of each delay.", enum: [none, full] }
        delay: { description: "The older form of `initialDelay`, such as `1s`.", type: string, pattern: '^[0-9]+(\.[0-9]+)?\s*(ms|s|m|h)$' }
        honorRetryAfter: { description: "Waits as long as Retry-After says, or stops if that is past `maxDelay`.", type: boolean, default: true }
        nonRetryable: { description: "Codes that are not retried: `ERR_HTTP_STATUS`, or those of the network.", type: array, items: { type: string } }
        retryAfter: { description: A fixed wait in place of the backoff. It is capped by `maxDelay`., anyOf: *delay }
    tls:
      description: How this client, and no other, trusts servers and proves who it is. By default it trusts the system's authorities.
      type: object
      additionalProperties: false
      dependencies: { cert: [key], key: [cert], passphrase: [key] }
      properties:
        ca: { description: The authorities that sign the server's certificate., type: array, items: { $ref: "#/$defs/PemSource" } }
        caMode: { description: "`replace` trusts only `ca`. `add` trusts the system's authorities too.", type: string, enum: [replace, add], default: replace }
        cert: { description: The chain of certificates that the client presents., $ref: "#/$defs/PemSource" }
        key: { description: The private key of `cert`., $ref: "#/$defs/PemSource" }
        passphrase: { description: Opens a `key` that is encrypted., type: string }
        serverName: { description: "The name that the server's certificate must have, in place of the URL's host.", type: string }
        insecureSkipVerify: { description: "Accepts any certificate, so anybody on the way can pose as the server.", type: boolean, default: false }
    credential:
      description: Authenticates each request. After a 401 it is refreshed, and the request sent once more.
      x-telo-ref: { kind: Self.Credential, use: call }
  $defs:
    PemSource:
      type: object
      additionalProperties: false
      oneOf: [{ required: [pem] }, { required: [file] }]
      properties:
        pem: { description: The PEM text., type: string }
        file: { description: "A file that holds it, which is read at startup.", type: string, x-telo-type: { name: Telo.HostPath, entry: file } }
---
kind: Telo.Definition
metadata:
  name: Request
  description: Sends a request and returns the response, whatever its status. A failure of the network is an error.
capability: Telo.Invocable
throws:
  codes:
    ERR_HTTP_STATUS:
      description: With `throwOnHttpError`, the response is no `success`. The data has its `status`, `url`, `headers`, and the first 8 KiB of its `body` as text.
      x-telo-since: 0.23.0
    ERR_HTTP_BODY_NOT_REPLAYABLE: { description: "The body is a stream, and would have to be sent twice.", x-telo-since: 0.23.0 }
    ERR_HTTP_CLASSIFIER_INVALID: { description: "`success` or `retryOn` gives neither a list nor a boolean.", x-telo-since: 0.23.0 }
    ERR_INVOKE_CANCELLED: { description: The call was cancelled., x-telo-since: 0.23.0 }
inputType:
  type: object
  additionalProperties: false
  properties:
    url: &url { description: "An absolute URL, or what follows the client's `baseUrl`.", type: string }
    method: &method { description: The method. By default GET., type: string }
    query: &query { description: Parameters to add to the URL., type: object, additionalProperties: &text { type: string } }
    headers: &headers { description: Headers that win over the client's., type: object, additionalProperties: *text }
    body: &body
      description: Text, bytes and streams are sent as they are. An object is sent as JSON, or as a form if Content-Type says so.
      anyOf:
        - type: string
        - type: object
        - x-telo-type: Telo.Bytes
        - x-telo-type: { name: Telo.Stream, of: Telo.Bytes }
    bodyEncoding: &bodyEncoding
      description: "`base64` decodes a text body before sending it. By default `utf8`."
      type: string
      enum: [utf8, base64]
    responseType: &responseType
      description: How to read the body. `json`, the default, parses `application/json` and gives anything else as text, or as bytes if it is none.
      type: string
      enum: [json, text, bytes, stream]
outputType:
  type: object
  required: [status, headers, body]
  additionalProperties: false
  properties:
    status: { description: The status code., type: integer }
    headers: { description: "The headers, with names in lower case.", type: object, additionalProperties: *text }
    cookies: { description: "Each Set-Cookie header by itself, if there are any.", type: array, items: *text }
    body: { description: "The body, as `responseType` asks. An empty JSON body is null." }
schema:
  type: object
  properties:
    client:
      description: The shared settings.
      x-telo-ref: { kind: Self.Client, use: dependency }
    timeout: { description: "The milliseconds that one attempt may take. By default the client's, or 10000.", type: integer, minimum: 1 }
    throwOnHttpError: { description: "Fails on a response that is no `success`. By default the client's setting, or false.", type: boolean }
    success:
      description: The statuses, or the condition, of a response that is neither retried nor followed. By default, below 400.
      anyOf: &classifier [{ type: array, items: { type: integer } }, { type: boolean }]
      x-telo-eval: runtime
      x-telo-context: &response
        type: object
        properties:
          inputs: {}
          status: { type: integer }
          headers: { type: object, additionalProperties: *text }
          body: { type: [object, array, string, number, boolean, "null"] }
    retryOn:
      description: The statuses, or the condition, of a failure that is retried. By default 408, 429, 500, 502, 503 and 504.
      anyOf: *classifier
      x-telo-eval: runtime
      x-telo-context: *response
    retry:
      description: How failures of the network, and those of `retryOn`, are tried again.
      type: object
      additionalProperties: false
      x-telo-fragment: RetryPolicy
      properties:
        attempts: { description: "How many times to try again. By default, none.", type: integer, minimum: 0 }
        initialDelay: { description: "The first wait, as a duration or in milliseconds. By default 250ms.", anyOf: &delay [{ type: integer, minimum: 0 }, { x-telo-type: Telo.Duration, minimum: 0 }] }
        factor: { description: What multiplies each wait. By default 2., type: number, minimum: 1 }
        maxDelay: { description: The longest wait. By default 32s., anyOf: *delay }
        jitter: { description: "`full`, the default, waits a random part of each delay.", enum: [none, full] }
        delay: { description: "The older form of `initialDelay`, such as `1s`.", type: string, pattern: '^[0-9]+(\.[0-9]+)?\s*(ms|s|m|h)$' }
        honorRetryAfter: { description: "Waits as long as Retry-After says, or stops if that is past `maxDelay`.", type: boolean, default: true }
        nonRetryable: { description: "Codes that are not retried: `ERR_HTTP_STATUS`, or those of the network.", type: array, items: { type: string } }
        retryAfter:
          description: Computes the wait from `error`, or gives null for the usual one. It is capped by `maxDelay`.
          x-telo-context:
            type: object
            properties:
              inputs: {}
              error: { type: object, properties: { code: *text, message: *text, data: { type: object, additionalProperties: true } } }
    retries:
      description: The older form of `retry.attempts`.
      $ref: telo://manifest#/$defs/RetryAttempts
    mode: { description: The older form of `responseType`., type: string, enum: [buffer, stream], default: buffer }
    inputs:
      description: Inputs for the calls that do not give them.
      type: object
      required: [url]
      properties:
        url: *url
        method: *method
        query: *query
        headers: *headers
        body: *body
        bodyEncoding: *bodyEncoding
        responseType: *responseType
