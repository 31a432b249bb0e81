kind: Telo.Library
metadata:
  name: AuthBearer
  version: 0.2.3
  description: Authenticates callers by an OAuth 2.0 access token, which it verifies as a JWT or by asking its issuer.
imports:
  Auth: builtin:auth
  Jose: builtin:jose
  KvStore: builtin:kv-store
  Cache: builtin:cache
  Http: builtin:http-client
exports:
  kinds: [AccessTokenVerifier, Jwt, Introspection, Revoke]
---
kind: Telo.Abstract
metadata:
  name: AccessTokenVerifier
  description: What both verifiers ask of a token.
capability: Telo.Invocable
extends: Auth.Verifier
schema:
  type: object
  required: [issuer, audience]
  properties:
    issuer:
      description: The one issuer that is trusted.
      x-telo-type: { name: Telo.Url, scheme: { enum: [http, https] } }
      x-telo-eval: compile
    audience:
      description: What `aud` must hold, or hold one of. An expression sees `resource`, the URL of the mount.
      x-telo-eval: runtime
      x-telo-context: { type: object, properties: { resource: { type: string } } }
      anyOf: [{ type: string }, { type: array, minItems: 1, items: { type: string } }]
    confirmation:
      description: For tokens that are bound to their sender.
      type: object
      additionalProperties: false
      properties:
        certificateBound: { description: Refuse a token that is not bound to the client's certificate., type: boolean }
        dpop: { description: Not supported. A manifest that has it is refused., type: object }
    revocation:
      description: Refuse the tokens that `AuthBearer.Revoke` has listed, and those without a `jti`.
      type: object
      required: [store]
      additionalProperties: false
      properties:
        store: { description: Where the list is. It is read for each request., x-telo-ref: { kind: KvStore.Store, use: dependency } }
    principal:
      description: Expressions over `claims`, for an issuer whose claims are not the usual ones.
      type: object
      additionalProperties: false
      x-telo-context: { type: object, properties: { claims: { type: object, additionalProperties: true } } }
      properties:
        kind: { description: By default `service` if `sub` is the `client_id`., type: string, enum: [user, service], x-telo-eval: runtime }
        scopes: { description: By default the claim `scope` or else `scp`., type: array, items: { type: string }, x-telo-eval: runtime }
        roles: { description: By default the claim `roles`., type: array, items: { type: string }, x-telo-eval: runtime }
        permissions: { description: By default the claim `permissions`., type: array, items: { type: string }, x-telo-eval: runtime }
        org: { description: By default null., type: [string, "null"], x-telo-eval: runtime }
inputType:
  type: object
  required: [presentation, confirmation, resource]
  additionalProperties: false
  properties:
    presentation: !ref Auth.TokenPresentation
    confirmation: !ref Auth.Confirmation
    resource: { description: The URL of what is protected., type: [string, "null"] }
---
kind: Telo.Definition
metadata:
  name: Jwt
  description: Verifies a JWT with its issuer's keys. It must have `sub` and `exp`.
capability: Telo.Invocable
extends: Self.AccessTokenVerifier
throws:
  codes:
    ERR_JOSE_REMOTE_KEYS_UNREACHABLE: { description: The issuer's keys could not be fetched. }
    ERR_JOSE_KEYSET_UNAVAILABLE: { description: The application's own keys could not be read. }
schema:
  type: object
  required: [keys, algorithms]
  additionalProperties: false
  properties:
    keys: { description: The issuer's keys., x-telo-ref: { kind: Jose.Keys, use: dependency } }
    algorithms:
      description: The algorithms that are accepted.
      type: array
      minItems: 1
      uniqueItems: true
      items: { type: string, enum: [ES256, ES384, ES512, RS256, RS384, RS512, PS256, PS384, PS512, EdDSA] }
    types:
      description: What the header `typ` may be. The default is `at+jwt`, which keeps ID tokens out; many issuers write `JWT`.
      type: array
      minItems: 1
      items: { type: string }
    clockTolerance: { description: How far the issuer's clock may be from ours., x-telo-type: Telo.Duration, minimum: 0, x-telo-eval: compile }
    maxTokenAge: { description: How long after `iat` a token is accepted., x-telo-type: Telo.Duration, exclusiveMinimum: 0, x-telo-eval: compile }
    requiredClaims: { description: Further claims that must be there., type: array, items: { type: string } }
---
kind: Telo.Definition
metadata:
  name: Introspection
  description: Asks a token's issuer about it, by RFC 7662.
capability: Telo.Invocable
extends: Self.AccessTokenVerifier
throws:
  codes:
    ERR_AUTH_BEARER_INTROSPECTION_UNREACHABLE: { description: The issuer did not answer with 200 and a JSON object. }
schema:
  type: object
  required: [endpoint]
  additionalProperties: false
  properties:
    endpoint: { description: Where to ask., x-telo-type: { name: Telo.Url, scheme: { enum: [http, https] } } }
    client: { description: How this application signs in there., x-telo-ref: { kind: Http.Credential, use: call } }
    cache: { description: Keeps the answers about active tokens. Without it each request asks., x-telo-ref: { kind: Cache.Store, use: dependency } }
    maxAge:
      description: How long an answer is kept, and so how long a revoked token may still pass. The default is a minute.
      x-telo-type: Telo.Duration
      exclusiveMinimum: 0
    timeout: { description: The longest wait for an answer. The default is 10 seconds., x-telo-type: Telo.Duration, exclusiveMinimum: 0 }
    clockTolerance: { description: How far the issuer's clock may be from ours., x-telo-type: Telo.Duration, minimum: 0, x-telo-eval: compile }
---
kind: Telo.Definition
metadata:
  name: Revoke
  description: Lists a token, so that the verifiers with the same store refuse it from the next request on.
capability: Telo.Invocable
throws:
  codes:
    ERR_AUTH_BEARER_REVOKE_CONTENDED: { description: Others kept writing the same entry. }
schema:
  type: object
  required: [store]
  additionalProperties: false
  properties:
    store: { description: Where the list is., x-telo-ref: { kind: KvStore.Store, use: dependency } }
inputType:
  type: object
  required: [jti, until]
  additionalProperties: false
  properties:
    jti: { description: The token's id., type: string, minLength: 1 }
    until: { description: "How long it stays listed: its `exp`. An entry is never shortened.", x-telo-type: Telo.Timestamp }
outputType:
  type: object
  required: [revoked]
  additionalProperties: false
  properties:
    revoked: { description: False if `until` is past., type: boolean }
