kind: Telo.Library
metadata:
  name: Authz
  version: 0.2.1
  description: Decides what an authenticated caller may do, by rules written as expressions.
imports:
  Auth: builtin:auth
exports:
  kinds: [CelPolicy]
---
kind: Telo.Definition
metadata:
  name: CelPolicy
  description: Lets the first rule that applies decide, and denies if none does.
capability: Telo.Invocable
extends: Auth.Policy
schema:
  type: object
  required: [rules]
  additionalProperties: false
  properties:
    rules:
      description: The rules in order.
      type: array
      minItems: 1
      x-telo-context:
        type: object
        properties:
          # An Auth.Principal. It is written out, because `check` finds an unguarded null only in a type that is.
          principal:
            type: [object, "null"]
            additionalProperties: false
            properties:
              subject: &text { type: string }
              kind: *text
              via: *text
              issuer: &textOrNull { type: [string, "null"] }
              org: *textOrNull
              acr: *textOrNull
              sessionId: *textOrNull
              scopes: &texts { type: array, items: *text }
              roles: *texts
              permissions: *texts
              amr: *texts
              claims: { type: object }
              authenticatedAt: {}
          action: { type: string }
          resource: {}
          context: { type: object }
      items:
        type: object
        required: [when]
        additionalProperties: false
        properties:
          when:
            description: "Whether it applies, by `principal`, `action`, `resource` and `context`. An anonymous caller's `principal` is null."
            type: boolean
            x-telo-eval: runtime
          allow: { description: Its verdict., type: boolean, default: true }
          reason: { description: For the log., type: string }
          requiredScopes: { description: The scopes that a denied client is told to come back with., type: array, items: { type: string } }
