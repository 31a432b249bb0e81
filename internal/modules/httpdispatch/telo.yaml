kind: Telo.Library
metadata:
  name: HttpDispatch
  version: 0.19.1
  description: Declares the cookies that HTTP responses set. It also holds the schemas that HTTP transports share through `x-telo-schema-from`.
imports:
  Codec: builtin:codec
exports:
  kinds: [Cookie, HostCookie, SecureCookie, UnprefixedCookie, Outcomes, Request]
  resources: [CookieAttributeValue]
---
kind: Telo.Abstract
metadata:
  name: Cookie
  description: A cookie's name and attributes, for the `cookies` of a response. Expressions read them with the prefix and the defaults.
capability: Telo.Provider
schema:
  type: object
  required: [name]
  additionalProperties: false
  properties:
    name:
      description: Its name, without the prefix that the kind adds.
      type: string
      pattern: "^[!#$%&'*+.^_`|~0-9A-Za-z-]+$"
      not: { pattern: "^__([Hh][Oo][Ss][Tt]|[Ss][Ee][Cc][Uu][Rr][Ee])-" }
    httpOnly: { description: Hides it from a page's scripts., type: boolean, default: true }
    sameSite: { description: "Which requests from other sites carry it: none, those that navigate, or all.", type: string, enum: [Strict, Lax, None], default: Lax }
    partitioned: { description: Keeps one apart for each site that embeds this one., type: boolean, default: false }
---
kind: Telo.Definition
metadata:
  name: HostCookie
  description: "`__Host-<name>`: secure, for all paths of one host, and out of reach of other subdomains. Choose it for a session."
capability: Telo.Provider
extends: Self.Cookie
schema: { type: object, additionalProperties: false }
---
kind: Telo.Definition
metadata:
  name: SecureCookie
  description: "`__Secure-<name>`: secure, with a domain and a path of your choice."
capability: Telo.Provider
extends: Self.Cookie
schema:
  type: object
  additionalProperties: false
  properties:
    domain: { description: "The domain that gets it, with its subdomains. By default, only this host.", $ref: "telo://Self/CookieAttributeValue" }
    path: { description: The paths that get it start with this., $ref: "telo://Self/CookieAttributeValue", pattern: ^/, default: / }
---
kind: Telo.Definition
metadata:
  name: UnprefixedCookie
  description: A cookie under exactly the name that you give, for when a client dictates that.
capability: Telo.Provider
extends: Self.Cookie
schema:
  type: object
  additionalProperties: false
  properties:
    domain: { description: "The domain that gets it, with its subdomains. By default, only this host.", $ref: "telo://Self/CookieAttributeValue" }
    path: { description: The paths that get it start with this., $ref: "telo://Self/CookieAttributeValue", pattern: ^/, default: / }
    secure: { description: "Sends it only over HTTPS. `sameSite: None` and `partitioned` need that.", type: boolean, default: true }
  if:
    anyOf:
      - { required: [sameSite], properties: { sameSite: { const: None } } }
      - { required: [partitioned], properties: { partitioned: { const: true } } }
  then: { properties: { secure: { const: true } } }
---
kind: Telo.JsonSchema
metadata: { name: CookieAttributeValue }
schema: { type: string, pattern: "^[ -:<-~]+$" }
---
kind: Telo.Definition
metadata:
  name: Request
  description: Holds `$defs/Matcher` and `$defs/Hostname`, which say what requests a route takes.
capability: Telo.Type
schema:
  type: object
  $defs:
    Hostname:
      description: A public address of the application, or a pattern of them.
      x-telo-ref: { kind: [Telo.PublicUrl, Telo.PublicHostPattern], use: dependency }
    Matcher:
      description: The requests that a route takes.
      type: object
      required: [path, method]
      properties:
        path:
          description: The path under the mount. `{id}` or `:id` is a parameter, and a final `*` takes the rest.
          type: string
        method:
          description: The method. A GET route answers HEAD too.
          type: string
          enum: [GET, POST, PUT, DELETE, PATCH, HEAD, OPTIONS, QUERY]
        query: { description: A note for readers. Only `schema.query` is enforced., type: object }
        body: { description: A note for readers. Only `schema.body` is enforced., type: object }
        headers:
          description: A note for readers. Only `schema.headers` is enforced.
          type: object
          additionalProperties: { type: string }
        schema:
          description: JSON Schemas that convert and check each part, type `request` in expressions, and go into OpenAPI.
          type: object
          additionalProperties: false
          properties:
            params: { description: The schema of the path's parameters., type: object }
            query: { description: The schema of the query., type: object }
            body: { description: "The schema of the body, or `x-telo-type: Telo.Stream` to get it unread.", type: object }
            headers: { description: The schema of the headers., type: object }
            cookies: { description: The schema of the cookies., type: object }
---
kind: Telo.Definition
metadata:
  name: Outcomes
  description: Holds `$defs/Returns` and `$defs/Catches`, which turn a handler's result or error into a response.
capability: Telo.Type
schema:
  type: object
  $defs:
    Cookies: &cookies
      description: The cookies that the response sets or clears, in order.
      type: array
      items:
        type: object
        required: [cookie]
        additionalProperties: false
        properties:
          cookie: { description: Its declaration., x-telo-ref: { kind: Self.Cookie, use: dependency } }
          value:
            description: 'ASCII without spaces, commas, semicolons, backslashes or inner quotes. By default, empty.'
            type: string
            pattern: '^(?:[!#-+\--:<-\[\]-~]*|"[!#-+\--:<-\[\]-~]*")$'
          maxAge: { description: How long it lasts. Zero clears it., x-telo-type: Telo.Duration }
          expires: { description: When it ends., x-telo-type: Telo.Timestamp }
    Returns:
      description: Responses for the handler's result. The first whose `when` holds is sent, or else the one without.
      type: array
      items:
        type: object
        required: [status]
        properties:
          status: &status { description: The status code., type: integer, minimum: 100, maximum: 599 }
          when: &when { description: The condition for this response., type: boolean }
          mode:
            description: "`buffer`, the default, sends `body`. `stream` sends the result's `output` through `encoder`."
            type: string
            enum: [buffer, stream]
          headers: &headers
            description: Response headers, other than Content-Type. A list repeats one.
            type: object
            additionalProperties: &header { type: [string, array], items: { type: string } }
          cookies: *cookies
          content:
            description: The body for each media type, among which the Accept header chooses. Absent for an empty response.
            type: object
            additionalProperties:
              type: object
              additionalProperties: false
              properties:
                body: { description: "The body. By default, the handler's result." }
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
    Catches:
      description: Responses for errors that the handler throws, chosen as those for results are.
      type: array
      items:
        type: object
        required: [status]
        properties:
          status: *status
          when: *when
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
