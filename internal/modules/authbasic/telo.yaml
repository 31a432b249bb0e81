kind: Telo.Library
metadata:
  name: AuthBasic
  version: 0.2.1
  description: Authenticates callers by a name and a password.
imports:
  Auth: builtin:auth
  Crypto: builtin:crypto
exports:
  kinds: [Verifier, Passwords]
---
kind: Telo.Definition
metadata:
  name: Verifier
  description: Verifies HTTP Basic credentials. Every refusal looks the same to the client.
capability: Telo.Invocable
extends: Auth.Verifier
schema:
  type: object
  required: [passwords, realm]
  additionalProperties: false
  properties:
    passwords: { description: What checks the password., x-telo-ref: { kind: Auth.PasswordVerifier, use: call } }
    realm:
      description: What the client is asked to sign in to. Printable ASCII without quotes or backslashes.
      type: string
      pattern: '^[ !#-\[\]-~]+$'
      x-telo-eval: compile
---
kind: Telo.Definition
metadata:
  name: Passwords
  description: Checks a password against the hash that the application keeps for a user.
capability: Telo.Invocable
extends: Auth.PasswordVerifier
throws:
  inherit: true
  codes:
    ERR_CRYPTO_UNSUPPORTED_HASH: { description: The user's hash is in no known format. }
schema:
  type: object
  required: [hasher, find]
  additionalProperties: false
  properties:
    hasher: { description: What made the hashes., x-telo-ref: { kind: Crypto.PasswordHash, use: dependency } }
    find:
      description: "Gets `{identifier}`, and returns `{user}` with the user or null."
      x-telo-ref: { kind: Telo.Executable, use: call }
    rehash:
      description: "Gets `{subject, hash}` after a sign-in whose stored hash is outdated, and stores the new one."
      x-telo-ref: { kind: Telo.Executable, use: call }
