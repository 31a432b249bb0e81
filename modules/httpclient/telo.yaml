kind: Telo.Library
metadata:
  name: HttpClient
  version: 0.21.2
  description: Calls HTTP APIs, with shared settings, credentials, retries and streams.
exports:
  kinds: [Client, Credential, Request]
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
        initialDelay: { description: The first wait in milliseconds. By default 250., type: integer, minimum: 0 }
        factor: { description: What multiplies each wait. By default 2., type: number, minimum: 1 }
        maxDelay: { description: The longest wait in milliseconds. By default 32000., type: integer, minimum: 0 }
        jitter: { description: "`full`, the default, waits a random part of each delay.", enum: [none, full] }
        delay: { description: "The older form of `initialDelay`, such as `1s`.", type: string, pattern: '^[0-9]+(\.[0-9]+)?\s*(ms|s|m|h)$' }
        honorRetryAfter: { description: "Waits as long as Retry-After says, or stops if that is past `maxDelay`.", type: boolean, default: true }
    credential:
      description: Authenticates each request. After a 401 it is refreshed, and the request sent once more.
      x-telo-ref: { kind: Self.Credential, use: call }
---
kind: Telo.Definition
metadata:
  name: Request
  description: Sends a request and returns the response, whatever its status. A failure of the network is an error.
capability: Telo.Invocable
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
        initialDelay: { description: The first wait in milliseconds. By default 250., type: integer, minimum: 0 }
        factor: { description: What multiplies each wait. By default 2., type: number, minimum: 1 }
        maxDelay: { description: The longest wait in milliseconds. By default 32000., type: integer, minimum: 0 }
        jitter: { description: "`full`, the default, waits a random part of each delay.", enum: [none, full] }
        delay: { description: "The older form of `initialDelay`, such as `1s`.", type: string, pattern: '^[0-9]+(\.[0-9]+)?\s*(ms|s|m|h)$' }
        honorRetryAfter: { description: "Waits as long as Retry-After says, or stops if that is past `maxDelay`.", type: boolean, default: true }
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
