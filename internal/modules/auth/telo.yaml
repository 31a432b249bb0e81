kind: Telo.Library
metadata:
  name: Auth
  version: 0.2.1
  description: Defines the principal, which says who is calling, and the kinds that all verifiers and policies extend. Import it to write your own, or to trust a proxy that authenticates callers.
exports:
  kinds: [Verifier, PasswordVerifier, Policy, TrustedHeader]
  resources:
    - Principal
    - Presentation
    - TokenPresentation
    - BasicPresentation
    - CertificatePresentation
    - AssertedPresentation
    - SignaturePresentation
    - Confirmation
    - VerifierOutput
    - PasswordOutput
    - PolicyDecision
    - Issuer
---
kind: Telo.JsonSchema
metadata: { name: Principal, description: "Who is calling. What a verifier does not know is null or empty, and never absent." }
schema:
  type: object
  required: [subject, issuer, kind, claims, scopes, roles, permissions, org, amr, acr, sessionId, authenticatedAt, via]
  additionalProperties: false
  properties:
    subject: { description: The caller's id., type: string, x-telo-span-attribute: enduser.id }
    issuer: { description: Who says so., type: [string, "null"] }
    kind: { description: A person or a program., type: string, enum: [user, service] }
    claims: { description: All that the credential says., type: object }
    scopes: { description: What the credential may be used for., type: array, items: { type: string } }
    roles: { description: The caller's roles., type: array, items: { type: string } }
    permissions: { description: The caller's permissions., type: array, items: { type: string } }
    org: { description: The caller's organization., type: [string, "null"] }
    amr: { description: "How the caller signed in, such as `pwd`.", type: array, items: { type: string } }
    acr: { description: How strong that was., type: [string, "null"] }
    sessionId: { description: The session., type: [string, "null"] }
    authenticatedAt: { description: When the caller signed in., anyOf: [{ x-telo-type: Telo.Timestamp }, { type: "null" }] }
    via: { description: The name of the verifier., type: string }
---
kind: Telo.JsonSchema
metadata: { name: TokenPresentation, description: "A secret that is enough by itself, such as a JWT or an API key." }
schema:
  type: object
  required: [type, token]
  additionalProperties: false
  properties:
    type: { description: Which presentation this is., const: token }
    token: { description: The secret., type: string, x-telo-sensitive: true }
    scheme: { description: "What it came as, such as `Bearer`.", type: string }
---
kind: Telo.JsonSchema
metadata: { name: BasicPresentation, description: A name and a password. }
schema:
  type: object
  required: [type, username, password]
  additionalProperties: false
  properties:
    type: { description: Which presentation this is., const: basic }
    username: { description: The name., type: string, x-telo-sensitive: true }
    password: { description: The password., type: string, x-telo-sensitive: true }
---
kind: Telo.JsonSchema
metadata: { name: CertificatePresentation, description: A client's TLS certificate. }
schema:
  type: object
  required: [type, subject, issuer, serialNumber, fingerprint256, validFrom, validTo, subjectAltNames, pem, verified, via]
  additionalProperties: false
  properties:
    type: { description: Which presentation this is., const: certificate }
    subject: { description: The parts of its name., type: object, additionalProperties: { type: string } }
    issuer: { description: Those of its issuer's., type: object, additionalProperties: { type: string } }
    serialNumber: { description: Its serial number., type: string }
    fingerprint256: { description: Its SHA-256., type: string }
    validFrom: { description: When it begins., x-telo-type: Telo.Timestamp }
    validTo: { description: When it ends., x-telo-type: Telo.Timestamp }
    subjectAltNames: { description: Its other names., type: array, items: { type: string } }
    pem: { description: All of it., type: string }
    verified: { description: Whether a trusted authority issued it., type: boolean }
    via: { description: Who received it., type: string, enum: [listener, proxy] }
---
kind: Telo.JsonSchema
metadata: { name: AssertedPresentation, description: What a trusted proxy says of the caller. }
schema:
  type: object
  required: [type, subject, claims]
  additionalProperties: false
  properties:
    type: { description: Which presentation this is., const: asserted }
    subject: { description: The caller's id., type: string }
    claims: { description: The rest., type: object }
---
kind: Telo.JsonSchema
metadata: { name: SignaturePresentation, description: Signatures with the bytes that they are of. }
schema:
  type: object
  required: [type, base, signatures]
  additionalProperties: false
  properties:
    type: { description: Which presentation this is., const: signature }
    base: { description: What was signed., x-telo-type: Telo.Bytes, x-telo-sensitive: true }
    signatures: { description: One for each of the sender's keys., type: array, items: { x-telo-type: Telo.Bytes }, x-telo-sensitive: true }
    keyId: { description: The key that the request names., type: [string, "null"] }
    algorithm: { description: The algorithm that it names., type: [string, "null"] }
    created: { description: When it was signed., anyOf: [{ x-telo-type: Telo.Timestamp }, { type: "null" }] }
    expires: { description: When its signature ends., anyOf: [{ x-telo-type: Telo.Timestamp }, { type: "null" }] }
---
kind: Telo.JsonSchema
metadata: { name: Presentation, description: Any credential. }
schema:
  anyOf: [!ref TokenPresentation, !ref BasicPresentation, !ref CertificatePresentation, !ref AssertedPresentation, !ref SignaturePresentation]
---
kind: Telo.JsonSchema
metadata: { name: Confirmation, description: What shows that a token is its sender's own. }
schema:
  type: object
  additionalProperties: false
  properties:
    certificateThumbprint: { description: "The SHA-256 of the client's certificate, in base64url.", type: string }
    dpop:
      description: A DPoP proof.
      type: object
      required: [proof, method, uri]
      additionalProperties: false
      properties:
        proof: { description: The JWT., type: string, x-telo-sensitive: true }
        method: { description: The request's method., type: string }
        uri: { description: Its URL without the query., type: string }
---
kind: Telo.JsonSchema
metadata: { name: VerifierOutput, description: "The caller, or why the credential is refused." }
schema:
  anyOf:
    - type: object
      required: [principal]
      additionalProperties: false
      properties:
        principal: !ref Principal
    - type: object
      required: [refused, reason, challenge]
      additionalProperties: false
      properties:
        refused: { description: Marks a refusal., const: true }
        reason: { description: For the log. The client does not get it., type: string }
        challenge:
          description: For the header `WWW-Authenticate`.
          type: [object, "null"]
          required: [scheme, parameters]
          additionalProperties: false
          properties:
            scheme: { description: The scheme., type: string }
            parameters: { description: Its parameters., type: object, additionalProperties: { type: string } }
---
kind: Telo.JsonSchema
metadata: { name: PasswordOutput, description: "The caller, or why the password is refused." }
schema:
  anyOf:
    - type: object
      required: [principal]
      additionalProperties: false
      properties:
        principal: !ref Principal
    - type: object
      required: [refused, reason]
      additionalProperties: false
      properties:
        refused: { description: Marks a refusal., const: true }
        reason: { description: For the log. Give the client one answer for all., type: string, enum: [unknown, mismatch, disabled, throttled] }
---
kind: Telo.JsonSchema
metadata: { name: PolicyDecision, description: Whether an action may be done. }
schema:
  type: object
  required: [allow]
  additionalProperties: false
  properties:
    allow: { description: The verdict., type: boolean }
    reason: { description: For the log., type: string }
    requiredScopes: { description: The scopes with which the client could try again., type: array, items: { type: string } }
---
kind: Telo.JsonSchema
metadata: { name: Issuer, description: The URL that names an authorization server. }
schema: { x-telo-type: { name: Telo.Url, scheme: { enum: [http, https] } } }
---
kind: Telo.Abstract
metadata:
  name: Verifier
  description: Finds out whose a credential is. A bad one is a result; not being able to tell is an error.
capability: Telo.Invocable
inputType:
  type: object
  required: [presentation, confirmation, resource]
  additionalProperties: false
  properties:
    presentation: !ref Presentation
    confirmation: !ref Confirmation
    resource: { description: The URL of what is protected., type: [string, "null"] }
outputType: !ref VerifierOutput
---
kind: Telo.Abstract
metadata:
  name: PasswordVerifier
  description: Checks a user's password, and takes as long for a user who does not exist.
capability: Telo.Invocable
inputType:
  type: object
  required: [identifier, password]
  additionalProperties: false
  properties:
    identifier: { description: What the user signs in as., type: string }
    password: { description: The password., type: string, x-telo-sensitive: true }
outputType: !ref PasswordOutput
---
kind: Telo.Abstract
metadata:
  name: Policy
  description: Decides whether a caller may do an action.
capability: Telo.Invocable
inputType:
  type: object
  required: [principal, action, resource, context]
  additionalProperties: false
  properties:
    principal: { description: "The caller, or null for one who is anonymous.", anyOf: [!ref Principal, { type: "null" }] }
    action: { description: What is to be done., type: string }
    resource: { description: "To what, or null." }
    context: { description: What else is known of the request., type: object }
outputType: !ref PolicyDecision
---
kind: Telo.Definition
metadata:
  name: TrustedHeader
  description: Believes a proxy that has authenticated the caller already.
capability: Telo.Invocable
extends: Self.Verifier
schema:
  type: object
  additionalProperties: false
  properties:
    principalIssuer: { description: The principal's `issuer`., type: string }
    principalKind: { description: The principal's `kind`., type: string, enum: [user, service], default: user }
    claimNames:
      description: The claims that the principal's fields come from. By default each is named as its field.
      type: object
      additionalProperties: false
      properties:
        roles: { description: "A list, or words with spaces between.", type: string }
        scopes: { description: Likewise., type: string }
        permissions: { description: Likewise., type: string }
        org: { description: Text., type: string }
inputType:
  type: object
  required: [presentation, confirmation, resource]
  additionalProperties: false
  properties:
    presentation: !ref AssertedPresentation
    confirmation: !ref Confirmation
    resource: { description: The URL of what is protected., type: [string, "null"] }
