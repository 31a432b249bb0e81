kind: Telo.Library
metadata:
  name: AuthSignature
  version: 0.2.0
  description: Verifies signed requests, such as a provider's webhooks.
imports:
  Auth: builtin:auth
exports:
  kinds: [Verifier]
---
kind: Telo.Definition
metadata:
  name: Verifier
  description: Checks a signature with the senders' keys, each of which has one algorithm.
capability: Telo.Invocable
extends: Auth.Verifier
schema:
  type: object
  required: [keys]
  additionalProperties: false
  properties:
    keys:
      description: The keys. A request that names none is tried with all that have no `id`, so two can be valid during a change.
      type: array
      minItems: 1
      x-telo-eval: compile
      items:
        type: object
        required: [subject, algorithm]
        additionalProperties: false
        if: { properties: { algorithm: { const: ed25519 } } }
        then: { required: [jwk], not: { required: [secret] } }
        else: { required: [secret], not: { required: [jwk] } }
        properties:
          id: { description: What a request names it by., type: string, minLength: 1 }
          subject: { description: Who signs with it., type: string, minLength: 1 }
          algorithm: { description: Its algorithm., type: string, enum: [hmac-sha256, ed25519] }
          secret: { description: The shared secret of an HMAC., anyOf: [{ type: string, minLength: 1 }, { x-telo-type: Telo.Bytes }] }
          jwk:
            description: The public key for Ed25519.
            type: object
            required: [kty, crv, x]
            additionalProperties: false
            properties:
              kty: { description: Its type., const: OKP }
              crv: { description: Its curve., const: Ed25519 }
              x: { description: The key in base64url., type: string, pattern: '^[A-Za-z0-9_-]{43}$' }
              kid: { description: Ignored., type: string }
    maxSignatureAge:
      description: The oldest signature that is accepted. With it, one that has no time is refused.
      x-telo-type: Telo.Duration
      exclusiveMinimum: 0
      x-telo-eval: compile
    clockTolerance:
      description: "How far the sender's clock may be ahead, and how long past `expires` a signature counts. The default is 30 seconds."
      x-telo-type: Telo.Duration
      minimum: 0
      x-telo-eval: compile
inputType:
  type: object
  required: [presentation, confirmation, resource]
  additionalProperties: false
  properties:
    presentation: !ref Auth.SignaturePresentation
    confirmation: !ref Auth.Confirmation
    resource: { description: The URL of what is protected., type: [string, "null"] }
