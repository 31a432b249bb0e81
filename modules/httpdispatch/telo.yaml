kind: Telo.Library
metadata:
  name: HttpDispatch
  version: 0.12.0
  description: Schemas that HTTP transports share, through `x-telo-schema-from`. No resource has these kinds.
imports:
  Codec: builtin:codec
exports:
  kinds: [Outcomes, Request]
---
kind: Telo.Definition
metadata:
  name: Request
  description: Holds `$defs/Matcher`, which says what requests a route takes.
capability: Telo.Type
schema:
  type: object
  $defs:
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
          enum: [GET, POST, PUT, DELETE, PATCH, HEAD, OPTIONS]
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
---
kind: Telo.Definition
metadata:
  name: Outcomes
  description: Holds `$defs/Returns` and `$defs/Catches`, which turn a handler's result or error into a response.
capability: Telo.Type
schema:
  type: object
  $defs:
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
          content:
            description: The body for each media type, among which the Accept header chooses.
            type: object
            additionalProperties:
              type: object
              additionalProperties: false
              properties:
                body: { description: "The body. By default, `{error: {code, message, data}}` as JSON." }
                schema: { description: Checks the body., type: object }
                headers: *typeHeaders
