kind: Telo.Library
metadata:
  name: Jose
  version: 0.3.1
  description: Signs and verifies JSON Web Tokens, manages their keys, and encrypts values that only the application may read.
imports:
  KvStore: builtin:kv-store
exports:
  kinds: [Keys, KeySet, RemoteKeySet, Sign, Verify, Rotate, PublicKeys, Encrypt, Decrypt]
---
kind: Telo.Abstract
metadata:
  name: Keys
  description: Keys that tokens are verified with.
capability: Telo.Provider
---
kind: Telo.Definition
metadata:
  name: KeySet
  description: The application's own signing keys. With `store` it makes and rotates them itself; with `keys` it is given them.
capability: Telo.Provider
extends: Self.Keys
schema:
  type: object
  additionalProperties: false
  properties:
    algorithm:
      description: What its keys sign with. A stored set changes over at its next rotation.
      type: string
      enum: [ES256, RS256, EdDSA, HS256]
      default: ES256
    store: { description: Where the keys are kept. Replicas must share it., x-telo-ref: { kind: KvStore.Store, use: dependency } }
    name: { description: The set's name in the store., type: string, pattern: '^[A-Za-z0-9_.-]+$' }
    wrapKey: { description: A random secret that the stored private keys are encrypted with. Without it they are lost., type: string, minLength: 16 }
    rotation:
      description: What `Jose.Rotate` does.
      type: object
      required: [retireAfter]
      additionalProperties: false
      properties:
        every:
          description: The age at which the current key is due. Without it, a key is always due.
          x-telo-type: Telo.Duration
          exclusiveMinimum: 0
        retireAfter:
          description: How long a replaced key still verifies. Make it longer than a token's life and `cacheTtl` together.
          x-telo-type: Telo.Duration
          minimum: 0
    cacheTtl:
      description: How long a replica goes by what it read from the store. The default is 30 seconds.
      x-telo-type: Telo.Duration
      minimum: 0
    keys:
      description: JWKs. The first private one signs, and all verify. A missing `kid` is the key's thumbprint.
      type: array
      minItems: 1
      items:
        type: object
        required: [kty]
        properties:
          kty: { description: The type of key., enum: [EC, RSA, OKP, oct] }
  dependencies:
    store: [name, wrapKey, rotation]
    name: [store]
    wrapKey: [store]
    rotation: [store]
    cacheTtl: [store]
  x-telo-resource-rules:
    - code: JOSE_KEYSET_FORM
      condition: !cel "has(self.store) != has(self.keys)"
      message: takes exactly one of `store` and `keys`.
---
kind: Telo.Definition
metadata:
  name: RemoteKeySet
  description: The public keys of another issuer, fetched when a token needs them.
capability: Telo.Provider
extends: Self.Keys
schema:
  type: object
  additionalProperties: false
  properties:
    url: { description: The address of a JWKS., x-telo-type: { name: Telo.Url, scheme: { enum: [http, https] } } }
    issuer:
      description: An issuer whose OpenID Connect or RFC 8414 metadata gives that address.
      x-telo-type: { name: Telo.Url, scheme: { enum: [http, https] } }
    cacheTtl:
      description: How long fetched keys are trusted. The default is 10 minutes.
      x-telo-type: Telo.Duration
      minimum: 0
    cooldown:
      description: How soon after a fetch an unknown key id may cause another. The default is 30 seconds.
      x-telo-type: Telo.Duration
      minimum: 0
    timeout:
      description: The longest that a fetch may take. The default is 10 seconds.
      x-telo-type: Telo.Duration
      exclusiveMinimum: 0
  x-telo-resource-rules:
    - code: JOSE_REMOTE_KEYSET_SOURCE
      condition: !cel "has(self.url) != has(self.issuer)"
      message: takes exactly one of `url` and `issuer`.
---
kind: Telo.Definition
metadata:
  name: Sign
  description: Issues a JWT.
capability: Telo.Invocable
throws:
  codes:
    ERR_JOSE_KEYSET_UNAVAILABLE: { description: "The store failed, `wrapKey` is another, or the set has no private key." }
schema:
  type: object
  required: [keys]
  additionalProperties: false
  properties:
    keys: { description: The set whose current key signs., x-telo-ref: { kind: Self.KeySet, use: dependency } }
    type: { description: The header `typ`., type: string, enum: [JWT, at+jwt, logout+jwt, dpop+jwt], default: JWT }
    embedPublicKey: { description: "Put the public key in the header `jwk`, as a DPoP proof has it.", type: boolean, default: false }
    issuer: { description: The claim `iss`., type: string, x-telo-eval: compile }
    audience:
      description: The claim `aud`.
      x-telo-eval: compile
      anyOf: [{ type: string }, { type: array, items: { type: string } }]
    expiresIn:
      description: How long a token lasts. The default is 15 minutes.
      x-telo-eval: compile
      x-telo-type: Telo.Duration
      exclusiveMinimum: 0
    notBefore:
      description: How long from now a token begins to count, for the claim `nbf`.
      x-telo-eval: compile
      x-telo-type: Telo.Duration
      minimum: 0
inputType:
  type: object
  additionalProperties: false
  properties:
    claims: { description: "Further claims. They never replace `iat`, `exp`, or one that a field sets.", type: object }
    subject: { description: The claim `sub`., type: string }
    audience: { description: In place of the resource's., anyOf: [{ type: string }, { type: array, items: { type: string } }] }
    expiresIn: { description: In place of the resource's., x-telo-type: Telo.Duration, exclusiveMinimum: 0 }
    jwtId: { description: The claim `jti`. `auto` draws one., type: string }
outputType:
  type: object
  required: [token, kid, expiresAt]
  additionalProperties: false
  properties:
    token: { description: The JWT., type: string }
    kid: { description: The key that signed it., type: string }
    expiresAt: { description: When it ends., x-telo-type: Telo.Timestamp }
---
kind: Telo.Definition
metadata:
  name: Verify
  description: Checks a JWT. A bad token is a result; keys that cannot be had are an error.
capability: Telo.Invocable
throws:
  codes:
    ERR_JOSE_REMOTE_KEYS_UNREACHABLE: { description: The issuer's keys could not be fetched. }
    ERR_JOSE_KEYSET_UNAVAILABLE: { description: "The store failed, or `wrapKey` is another." }
schema:
  type: object
  required: [keys, algorithms]
  additionalProperties: false
  properties:
    keys: { description: The keys that are trusted., x-telo-ref: { kind: Self.Keys, use: dependency } }
    algorithms:
      description: The algorithms that are accepted.
      type: array
      minItems: 1
      uniqueItems: true
      items: { type: string, enum: [ES256, ES384, ES512, RS256, RS384, RS512, PS256, PS384, PS512, EdDSA, HS256, HS384, HS512] }
    issuer:
      description: What `iss` must be, or be among.
      x-telo-eval: compile
      anyOf: [{ type: string }, { type: array, items: { type: string } }]
    audience:
      description: "What `aud` must hold, or hold one of. Set it if the issuer also serves others: without it, their tokens pass."
      x-telo-eval: compile
      anyOf: [{ type: string }, { type: array, items: { type: string } }]
    type: { description: "What the header `typ` must be, such as `at+jwt`.", type: string }
    clockTolerance:
      description: How far the issuer's clock may be from ours.
      x-telo-eval: compile
      x-telo-type: Telo.Duration
      minimum: 0
    maxTokenAge:
      description: How long after `iat` a token is accepted. It then needs that claim.
      x-telo-eval: compile
      x-telo-type: Telo.Duration
      exclusiveMinimum: 0
    requiredClaims: { description: Claims that must be there. A token without `exp` never ends., type: array, items: { type: string } }
inputType:
  type: object
  required: [token]
  additionalProperties: false
  properties:
    token: { description: The JWT., type: string }
    audience: { description: In place of the resource's., anyOf: [{ type: string }, { type: array, items: { type: string } }] }
outputType:
  type: object
  required: [valid]
  additionalProperties: false
  properties:
    valid: { description: Whether it passed every check., type: boolean }
    payload: { description: The claims of a valid token., type: object }
    header: { description: The header of a valid token., type: object }
    reason:
      description: The first check that failed. They are made in this order.
      type: string
      enum: [malformed, algorithm, unknownKey, signature, type, claims, issuer, audience, notBefore, expired]
---
kind: Telo.Definition
metadata:
  name: Rotate
  description: Gives a stored set a new key if one is due, and drops the keys whose time is over. Call it from a schedule.
capability: Telo.Invocable
throws:
  codes:
    ERR_JOSE_KEYSET_UNAVAILABLE: { description: "The store failed, `wrapKey` is another, or the set has no store." }
schema:
  type: object
  required: [keys]
  additionalProperties: false
  properties:
    keys: { description: The set., x-telo-ref: { kind: Self.KeySet, use: dependency } }
inputType:
  type: object
  additionalProperties: false
  properties:
    force: { description: Make a new key though none is due., type: boolean, default: false }
outputType:
  type: object
  required: [rotated, currentKid, retiredKids]
  additionalProperties: false
  properties:
    rotated: { description: "Whether this call made a key. Of calls that race, one does.", type: boolean }
    currentKid: { description: The key that signs now., type: string }
    retiredKids: { description: The keys that this call dropped., type: array, items: { type: string } }
---
kind: Telo.Definition
metadata:
  name: PublicKeys
  description: Returns a JWKS of the keys that verify now, for a route at `/.well-known/jwks.json`.
capability: Telo.Invocable
throws:
  codes:
    ERR_JOSE_REMOTE_KEYS_UNREACHABLE: { description: The issuer's keys could not be fetched. }
    ERR_JOSE_KEYSET_UNAVAILABLE: { description: "The store failed, or `wrapKey` is another." }
schema:
  type: object
  required: [keys]
  additionalProperties: false
  properties:
    keys: { description: The set., x-telo-ref: { kind: Self.Keys, use: dependency } }
inputType: { type: object }
outputType:
  type: object
  required: [keys]
  additionalProperties: false
  properties:
    keys: { description: "The public JWKs. An HS256 key is a secret, and is left out.", type: array, items: { type: object } }
---
kind: Telo.Definition
metadata:
  name: Encrypt
  description: Seals a value, so that a client can carry it but neither read nor change it.
capability: Telo.Invocable
schema:
  type: object
  required: [secret]
  additionalProperties: false
  properties:
    secret: { description: A random secret., type: string, minLength: 16, x-telo-eval: compile }
inputType:
  type: object
  required: [payload]
  additionalProperties: false
  properties:
    payload: { description: The value. It comes back as JSON does. }
outputType:
  type: object
  required: [token]
  additionalProperties: false
  properties:
    token: { description: "A JWE, which never expires.", type: string }
---
kind: Telo.Definition
metadata:
  name: Decrypt
  description: Opens what `Jose.Encrypt` sealed.
capability: Telo.Invocable
schema:
  type: object
  required: [secret]
  additionalProperties: false
  properties:
    secret: { description: The present secret., type: string, minLength: 16, x-telo-eval: compile }
    previousSecrets:
      description: Earlier secrets whose tokens still count.
      type: array
      items: { type: string, minLength: 16 }
      x-telo-eval: compile
inputType:
  type: object
  required: [token]
  additionalProperties: false
  properties:
    token: { description: The JWE., type: string }
outputType:
  type: object
  required: [valid]
  additionalProperties: false
  properties:
    valid: { description: Whether it opened., type: boolean }
    payload: { description: The value. }
    reason: { description: Why it did not open., type: string, enum: [malformed, unknownKey, decryption] }
