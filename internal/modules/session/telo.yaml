kind: Telo.Library
metadata:
  name: Session
  version: 0.2.4
  description: Keeps users signed in, with sessions that the server remembers and can end at any time.
imports:
  Auth: builtin:auth
  KvStore: builtin:kv-store
exports:
  kinds: [Sessions, Verifier, Start, Rotate, End, EndAll, List]
  resources: [SessionInfo]
---
kind: Telo.JsonSchema
metadata: { name: SessionInfo, description: What a user may be shown of a session. }
schema:
  type: object
  required: [id, createdAt, lastSeenAt, expiresAt, authenticatedAt, amr, acr, userAgent, address, persistent]
  additionalProperties: false
  properties:
    id: { description: "Its id, which is no secret.", type: string }
    createdAt: { description: When it was started., x-telo-type: Telo.Timestamp }
    lastSeenAt: { description: Its last recorded use., x-telo-type: Telo.Timestamp }
    expiresAt: { description: When it expires unless it is used., x-telo-type: Telo.Timestamp }
    authenticatedAt: { description: The time of the sign-in., x-telo-type: Telo.Timestamp }
    amr: { description: The methods of the sign-in., type: array, items: { type: string } }
    acr: { description: Their strength., type: [string, "null"] }
    userAgent: { description: As `Start` got it., type: [string, "null"] }
    address: { description: As `Start` got it., type: [string, "null"] }
    persistent: { description: Whether it has the `persistent` lifetimes., type: boolean }
---
kind: Telo.Definition
metadata:
  name: Sessions
  description: Says where sessions are kept, how long they last, and how many one user may have.
capability: Telo.Provider
schema:
  type: object
  required: [store, name, idleTimeout, absoluteLifetime]
  additionalProperties: false
  properties:
    store:
      description: Holds them. Use SQL or Redis if they are to outlast a restart, or to be known to several replicas.
      x-telo-ref: { kind: KvStore.Store, use: dependency }
    name:
      description: Begins each of their keys in the store. Under a new name, everybody is signed out.
      type: string
      pattern: "^[A-Za-z0-9_.-]{1,64}$"
    idleTimeout: &idle { description: A session expires once it has not been used for so long., x-telo-type: Telo.Duration, exclusiveMinimum: 0 }
    absoluteLifetime: &absolute { description: "It expires so long after its start, used or not.", x-telo-type: Telo.Duration, exclusiveMinimum: 0 }
    persistent:
      description: The lifetimes for a user who asks to be remembered. Without them, nobody can be.
      type: object
      required: [idleTimeout, absoluteLifetime]
      additionalProperties: false
      properties:
        idleTimeout: *idle
        absoluteLifetime: *absolute
    maxPerSubject: { description: The most sessions of one user. One more ends the oldest., type: integer, minimum: 1, maximum: 1000, default: 50 }
  x-telo-resource-rules:
    - code: SESSION_LIFETIME_INVALID
      condition: !cel >-
        !(duration(self.idleTimeout) > duration(self.absoluteLifetime) ||
        has(self.persistent) && duration(self.persistent.idleTimeout) > duration(self.persistent.absoluteLifetime))
      message: has an `idleTimeout` that is longer than the `absoluteLifetime` beside it.
    - code: SESSION_NAME_DUPLICATE
      coReferrers: /store
      condition: !cel "coReferrers.all(other, other.name != self.name)"
      message: shares its `name` and its `store` with other sessions, so each would take the other's tokens.
---
kind: Telo.Definition
metadata:
  name: Verifier
  description: Turns a session's token into the principal that it was started for, and counts that as a use.
capability: Telo.Invocable
extends: Auth.Verifier
throws:
  codes:
    ERR_SESSION_STORE_UNAVAILABLE: { description: "The store failed, or holds a record that cannot be read." }
schema:
  type: object
  required: [sessions]
  additionalProperties: false
  properties:
    sessions: { description: The sessions that it works on., x-telo-ref: { kind: Self.Sessions, use: dependency } }
---
kind: Telo.Definition
metadata:
  name: Start
  description: Starts a session for a user whom the application has authenticated.
capability: Telo.Invocable
throws:
  codes:
    ERR_SESSION_CONTENDED: { description: Other calls kept changing the user's sessions. Try again. }
    ERR_SESSION_STORE_UNAVAILABLE: { description: "The store failed, or holds a record that cannot be read." }
    ERR_SESSION_STORE_INCONSISTENT: { description: "The store says that a new, random id is taken. It is broken." }
schema:
  type: object
  required: [sessions]
  additionalProperties: false
  properties:
    sessions: { description: The sessions that it works on., x-telo-ref: { kind: Self.Sessions, use: dependency } }
inputType:
  type: object
  required: [principal]
  additionalProperties: false
  properties:
    principal: { description: "The user. An `authenticatedAt` of null stands for now.", $ref: "telo://Auth/Principal" }
    persistent: { description: Gives it the `persistent` lifetimes., type: boolean }
    userAgent: { description: "The client's program, for `List`.", type: [string, "null"], maxLength: 512 }
    address: { description: "The client's address, for `List`.", type: [string, "null"], maxLength: 128 }
outputType:
  type: object
  required: [token, sessionId, expiresAt, cookieExpiresAt, ended]
  additionalProperties: false
  properties:
    token: { description: "The secret for the client, which only this result has.", type: string, x-telo-sensitive: true }
    sessionId: { description: "The session's id, which is no secret.", type: string }
    expiresAt: { description: When it expires unless it is used., x-telo-type: Telo.Timestamp }
    cookieExpiresAt:
      description: For the cookie's `expires`. It is null unless the session is persistent.
      anyOf: [{ x-telo-type: Telo.Timestamp }, { type: "null" }]
    ended: { description: The ids of the sessions that had to make room., type: array, items: { type: string } }
---
kind: Telo.Definition
metadata:
  name: Rotate
  description: Gives a session a new token and id, and ends the old ones. Call it when the user's rights change.
capability: Telo.Invocable
throws:
  codes:
    ERR_SESSION_NOT_FOUND: { description: "The user has no such session, or no longer." }
    ERR_SESSION_CONTENDED: { description: Other calls kept changing the user's sessions. Try again. }
    ERR_SESSION_STORE_UNAVAILABLE: { description: "The store failed, or holds a record that cannot be read." }
    ERR_SESSION_STORE_INCONSISTENT: { description: "The store says that a new, random id is taken. It is broken." }
schema:
  type: object
  required: [sessions]
  additionalProperties: false
  properties:
    sessions: { description: The sessions that it works on., x-telo-ref: { kind: Self.Sessions, use: dependency } }
inputType:
  type: object
  required: [sessionId, subject]
  additionalProperties: false
  properties:
    sessionId: { description: The session., type: string, pattern: "^ses_[0-9A-Za-z]{22}$" }
    subject: { description: Its user., type: string, minLength: 1 }
    principal: { description: "Replaces its principal, except for `authenticatedAt`. The subject must be the same.", $ref: "telo://Auth/Principal" }
outputType:
  type: object
  required: [token, sessionId, expiresAt, cookieExpiresAt]
  additionalProperties: false
  properties:
    token: { description: "The secret for the client, which only this result has.", type: string, x-telo-sensitive: true }
    sessionId: { description: "The session's id, which is no secret.", type: string }
    expiresAt: { description: When it expires unless it is used., x-telo-type: Telo.Timestamp }
    cookieExpiresAt:
      description: For the cookie's `expires`. It is null unless the session is persistent.
      anyOf: [{ x-telo-type: Telo.Timestamp }, { type: "null" }]
---
kind: Telo.Definition
metadata:
  name: End
  description: Ends one of a user's sessions.
capability: Telo.Invocable
throws:
  codes:
    ERR_SESSION_CONTENDED: { description: Other calls kept changing the user's sessions. Try again. }
    ERR_SESSION_STORE_UNAVAILABLE: { description: "The store failed, or holds a record that cannot be read." }
schema:
  type: object
  required: [sessions]
  additionalProperties: false
  properties:
    sessions: { description: The sessions that it works on., x-telo-ref: { kind: Self.Sessions, use: dependency } }
inputType:
  type: object
  required: [sessionId, subject]
  additionalProperties: false
  properties:
    sessionId: { description: The session., type: string, pattern: "^ses_[0-9A-Za-z]{22}$" }
    subject: { description: Its user. Another user's session is left alone., type: string, minLength: 1 }
outputType:
  type: object
  required: [ended]
  additionalProperties: false
  properties:
    ended: { description: Whether the user had it., type: boolean }
---
kind: Telo.Definition
metadata:
  name: EndAll
  description: Ends all of a user's sessions in one step.
capability: Telo.Invocable
throws:
  codes:
    ERR_SESSION_CONTENDED: { description: Other calls kept changing the user's sessions. Try again. }
    ERR_SESSION_STORE_UNAVAILABLE: { description: "The store failed, or holds a record that cannot be read." }
schema:
  type: object
  required: [sessions]
  additionalProperties: false
  properties:
    sessions: { description: The sessions that it works on., x-telo-ref: { kind: Self.Sessions, use: dependency } }
inputType:
  type: object
  required: [subject]
  additionalProperties: false
  properties:
    subject: { description: The user., type: string, minLength: 1 }
    except: { description: "One to spare, such as `request.principal.sessionId`.", type: [string, "null"], pattern: "^ses_[0-9A-Za-z]{22}$" }
outputType:
  type: object
  required: [ended]
  additionalProperties: false
  properties:
    ended: { description: Their ids., type: array, items: { type: string } }
---
kind: Telo.Definition
metadata:
  name: List
  description: Tells where a user is signed in.
capability: Telo.Invocable
throws:
  codes:
    ERR_SESSION_STORE_UNAVAILABLE: { description: "The store failed, or holds a record that cannot be read." }
schema:
  type: object
  required: [sessions]
  additionalProperties: false
  properties:
    sessions: { description: The sessions that it works on., x-telo-ref: { kind: Self.Sessions, use: dependency } }
inputType:
  type: object
  required: [subject]
  additionalProperties: false
  properties:
    subject: { description: The user., type: string, minLength: 1 }
outputType:
  type: object
  required: [sessions]
  additionalProperties: false
  properties:
    sessions: { description: "The live ones, from the oldest on.", type: array, items: !ref SessionInfo }
