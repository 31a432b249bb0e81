kind: Telo.Library
metadata:
  name: ApiKey
  version: 0.2.1
  description: Issues, verifies, rotates and revokes long-lived keys for the callers of an API.
imports:
  Auth: builtin:auth
exports:
  kinds: [KeySource, Store, DeclaredKeys, Verifier, Issue, List, Revoke, Rotate, Generate]
  resources: [Owner, KeyRecord]
---
kind: Telo.JsonSchema
metadata: { name: Owner, description: Who calls with a key. }
schema:
  type: object
  required: [type, id]
  additionalProperties: false
  properties:
    type: { description: What the owner is., type: string, enum: [user, service, organization] }
    id: { description: What the application knows the owner as., type: string, minLength: 1, maxLength: 256, pattern: '^[^\x00]*$' }
---
kind: Telo.JsonSchema
metadata: { name: KeyRecord, description: What may be shown of a key. }
schema:
  type: object
  required: [id, owner, scopes, label, createdAt, expiresAt, revokedAt, revokedBy, lastUsedAt, rotatedFrom]
  additionalProperties: false
  properties:
    id: { description: Its public id., type: string }
    owner: !ref Owner
    scopes: { description: What it may be used for., type: array, items: { type: string } }
    label: { description: What people call it., type: [string, "null"] }
    createdAt: { description: When it was issued., x-telo-type: Telo.Timestamp }
    expiresAt: { description: "When it ends, if ever.", anyOf: &maybeTime [{ x-telo-type: Telo.Timestamp }, { type: "null" }] }
    revokedAt: { description: When it was revoked., anyOf: *maybeTime }
    revokedBy: { description: By whom., type: [string, "null"] }
    lastUsedAt: { description: "When it was last accepted, as exactly as `lastUsedResolution` has it.", anyOf: *maybeTime }
    rotatedFrom: { description: The id of the key that it replaced., type: [string, "null"] }
---
kind: Telo.Abstract
metadata:
  name: KeySource
  description: Where a verifier finds the keys that have one prefix.
capability: Telo.Provider
schema:
  type: object
  required: [prefix, scopes]
  properties:
    prefix:
      description: What its keys start with. A lower-case letter, and then 1 to 14 of those or digits.
      type: string
      pattern: '^[a-z][a-z0-9]{1,14}$'
    scopes:
      description: All the scopes that a key may be given.
      type: array
      uniqueItems: true
      items: { type: string, pattern: '^[!-~]+$' }
---
kind: Telo.Abstract
metadata:
  name: Store
  description: A source whose keys come and go while the application runs.
capability: Telo.Provider
extends: Self.KeySource
schema:
  type: object
  properties:
    maxLifetime:
      description: With it, each new key needs an `expiresAt` that is at most so far ahead.
      x-telo-type: { name: Telo.Duration, exclusiveMinimum: 0s }
---
kind: Telo.Definition
metadata:
  name: DeclaredKeys
  description: Keys whose digests stand in the manifest. To end one, remove it.
capability: Telo.Provider
extends: Self.KeySource
schema:
  type: object
  required: [keys]
  additionalProperties: false
  properties:
    keys:
      description: The keys.
      type: array
      items:
        type: object
        required: [id, digest, owner, scopes]
        additionalProperties: false
        properties:
          id: { description: As `Generate` returned it., type: string, pattern: '^apk_[0-9A-Za-z]{22}$' }
          digest: { description: Likewise., type: string, pattern: '^[A-Za-z0-9_-]{43}$' }
          owner: !ref Owner
          scopes: { description: What it may be used for., type: array, uniqueItems: true, items: { type: string } }
          expiresAt: { description: "When it ends, if ever.", x-telo-type: Telo.Timestamp }
  x-telo-resource-rules:
    - in: /keys
      code: API_KEY_SCOPE_UNKNOWN
      condition: !cel "this.scopes.all(scope, scope in self.scopes)"
      message: has a scope that the source does not list.
    - in: /keys
      code: API_KEY_ID_DUPLICATE
      condition: !cel "self.keys.exists_one(other, other.id == this.id)"
      message: shares its id with another key.
---
kind: Telo.Definition
metadata:
  name: Verifier
  description: Takes a key as its owner. It asks the source on every call, so a revocation holds at once.
capability: Telo.Invocable
extends: Auth.Verifier
throws:
  codes:
    ERR_API_KEY_STORE_UNAVAILABLE: { description: The source failed. }
schema:
  type: object
  required: [sources]
  additionalProperties: false
  properties:
    sources:
      description: Where the keys are. A key's prefix picks one.
      type: array
      minItems: 1
      items:
        x-telo-ref: { kind: Self.KeySource, use: dependency }
    lastUsedResolution:
      description: How old a key's `lastUsedAt` must be before a use writes it again.
      x-telo-type: { name: Telo.Duration, exclusiveMinimum: 0s }
      x-telo-eval: compile
      default: 1h
  x-telo-resource-rules:
    - in: /sources
      resolve: [/sources]
      code: API_KEY_PREFIX_DUPLICATE
      condition: !cel "self.sources.exists_one(other, other.prefix == this.prefix)"
      message: shares its prefix with another source. Give each its own.
---
kind: Telo.Definition
metadata:
  name: Issue
  description: Makes a key, stores its digest, and returns the key this once.
capability: Telo.Invocable
throws:
  codes:
    ERR_API_KEY_SCOPE_UNKNOWN: { description: The store does not list one of the scopes. }
    ERR_API_KEY_LIFETIME_EXCEEDED: { description: The key would outlive the store's `maxLifetime`. }
    ERR_API_KEY_STORE_UNAVAILABLE: { description: The store failed. }
    ERR_API_KEY_STORE_INCONSISTENT: { description: What the store holds is damaged. }
schema:
  type: object
  required: [store]
  additionalProperties: false
  properties:
    store: { description: Where the keys are., x-telo-ref: { kind: Self.Store, use: dependency } }
inputType:
  type: object
  required: [owner, scopes]
  additionalProperties: false
  properties:
    owner: !ref Owner
    scopes: { description: What it may be used for., type: array, uniqueItems: true, items: { type: string } }
    label: { description: What people call it., type: string, maxLength: 128, pattern: '^[^\x00]*$' }
    expiresAt: { description: "When it ends, if ever.", x-telo-type: Telo.Timestamp }
outputType:
  type: object
  required: [key, id, owner, scopes, label, createdAt, expiresAt]
  additionalProperties: false
  properties:
    key: { description: "The secret, for its owner.", type: string, x-telo-sensitive: true }
    id: { description: Its public id., type: string }
    owner: !ref Owner
    scopes: { description: What it may be used for., type: array, items: { type: string } }
    label: { description: What people call it., type: [string, "null"] }
    createdAt: { description: When it was issued., x-telo-type: Telo.Timestamp }
    expiresAt: { description: "When it ends, if ever.", anyOf: [{ x-telo-type: Telo.Timestamp }, { type: "null" }] }
---
kind: Telo.Definition
metadata:
  name: List
  description: Returns a page of an owner's keys, in the order of their issue. Those that have ended are among them.
capability: Telo.Invocable
throws:
  codes:
    ERR_API_KEY_CURSOR_INVALID: { description: The cursor is not from a list of this owner's. }
    ERR_API_KEY_STORE_UNAVAILABLE: { description: The store failed. }
    ERR_API_KEY_STORE_INCONSISTENT: { description: What the store holds is damaged. }
schema:
  type: object
  required: [store]
  additionalProperties: false
  properties:
    store: { description: Where the keys are., x-telo-ref: { kind: Self.Store, use: dependency } }
inputType:
  type: object
  required: [owner]
  additionalProperties: false
  properties:
    owner: !ref Owner
    limit: { description: The size of a page., type: integer, minimum: 1, maximum: 200, default: 50 }
    cursor: { description: What the page before had as `next`., type: string }
outputType:
  type: object
  required: [keys]
  additionalProperties: false
  properties:
    keys: { description: The page., type: array, items: !ref KeyRecord }
    next: { description: Absent on the last page., type: string }
---
kind: Telo.Definition
metadata:
  name: Revoke
  description: Ends a key now. Doing so again changes nothing.
capability: Telo.Invocable
throws:
  codes:
    ERR_API_KEY_NOT_FOUND: { description: The store has no such key. }
    ERR_API_KEY_STORE_UNAVAILABLE: { description: The store failed. Try again. }
    ERR_API_KEY_STORE_INCONSISTENT: { description: What the store holds is damaged. }
schema:
  type: object
  required: [store]
  additionalProperties: false
  properties:
    store: { description: Where the keys are., x-telo-ref: { kind: Self.Store, use: dependency } }
inputType:
  type: object
  required: [id]
  additionalProperties: false
  properties:
    id: { description: The key's public id., type: string }
    by: { description: "Who does it, for the record.", type: string, maxLength: 256, pattern: '^[^\x00]*$' }
outputType:
  type: object
  required: [id, revokedAt, revokedBy]
  additionalProperties: false
  properties:
    id: { description: The key's public id., type: string }
    revokedAt: { description: The time of its first revocation., x-telo-type: Telo.Timestamp }
    revokedBy: { description: Who did that., type: [string, "null"] }
---
kind: Telo.Definition
metadata:
  name: Rotate
  description: Issues a key with the owner, scopes and label of another, and sets that one's end. It does both or neither.
capability: Telo.Invocable
throws:
  codes:
    ERR_API_KEY_NOT_FOUND: { description: The store has no such key. }
    ERR_API_KEY_REVOKED: { description: The old key has been revoked. }
    ERR_API_KEY_LIFETIME_EXCEEDED: { description: The new key would outlive the store's `maxLifetime`. }
    ERR_API_KEY_STORE_UNAVAILABLE: { description: The store failed. }
    ERR_API_KEY_STORE_INCONSISTENT: { description: What the store holds is damaged. }
schema:
  type: object
  required: [store]
  additionalProperties: false
  properties:
    store: { description: Where the keys are., x-telo-ref: { kind: Self.Store, use: dependency } }
inputType:
  type: object
  required: [id]
  additionalProperties: false
  properties:
    id: { description: The old key's public id., type: string }
    overlap:
      description: How much longer the old key works at most. Without it, it ends now.
      x-telo-type: { name: Telo.Duration, minimum: 0s }
    expiresAt: { description: "When the new key ends, if ever.", x-telo-type: Telo.Timestamp }
outputType:
  type: object
  required: [key, id, owner, scopes, label, createdAt, expiresAt, previous]
  additionalProperties: false
  properties:
    key: { description: "The new secret, for its owner.", type: string, x-telo-sensitive: true }
    id: { description: Its public id., type: string }
    owner: !ref Owner
    scopes: { description: What it may be used for., type: array, items: { type: string } }
    label: { description: What people call it., type: [string, "null"] }
    createdAt: { description: When it was issued., x-telo-type: Telo.Timestamp }
    expiresAt: { description: "When it ends, if ever.", anyOf: &maybeTime [{ x-telo-type: Telo.Timestamp }, { type: "null" }] }
    previous:
      description: The old key.
      type: object
      required: [id, expiresAt]
      additionalProperties: false
      properties:
        id: { description: Its public id., type: string }
        expiresAt: { description: When it ends., anyOf: *maybeTime }
---
kind: Telo.Definition
metadata:
  name: Generate
  description: Makes a key for `DeclaredKeys`, and stores nothing.
capability: Telo.Invocable
schema: { type: object, additionalProperties: false }
inputType:
  type: object
  required: [prefix]
  additionalProperties: false
  properties:
    prefix: { description: That of the source., type: string, pattern: '^[a-z][a-z0-9]{1,14}$' }
outputType:
  type: object
  required: [key, id, digest]
  additionalProperties: false
  properties:
    key: { description: "The secret, for its owner.", type: string, x-telo-sensitive: true }
    id: { description: "Its public id, for the manifest.", type: string }
    digest: { description: "Its hash, for the manifest.", type: string }
