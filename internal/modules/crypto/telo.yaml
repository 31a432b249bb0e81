kind: Telo.Library
metadata:
  name: Crypto
  version: 0.2.1
  description: Makes random tokens, digests, signatures with a shared key, password hashes and derived keys.
exports:
  kinds: [Random, Digest, Hmac, PasswordHash, Compare, DeriveKey]
---
kind: Telo.Definition
metadata:
  name: Random
  description: Draws bytes that nobody can guess, for a token or a key.
capability: Telo.Invocable
schema: { type: object, additionalProperties: false }
inputType:
  type: object
  additionalProperties: false
  properties:
    bytes: { description: How many., type: integer, minimum: 1, maximum: 65536, default: 32 }
    encoding: { description: How they are written., type: string, enum: [hex, base64url, base64], default: base64url }
outputType:
  type: object
  required: [value]
  additionalProperties: false
  properties:
    value: { description: The bytes as text., type: string }
---
kind: Telo.Definition
metadata:
  name: Digest
  description: Hashes text or bytes with SHA-2. That is too fast for passwords.
capability: Telo.Invocable
schema: { type: object, additionalProperties: false }
inputType:
  type: object
  required: [input]
  additionalProperties: false
  properties:
    input: { description: What to hash., anyOf: [{ type: string }, { x-telo-type: Telo.Bytes }] }
    algorithm: { description: The hash function., type: string, enum: [sha256, sha384, sha512], default: sha256 }
    encoding: { description: How the digest is written., type: string, enum: [hex, base64url, base64], default: hex }
outputType:
  type: object
  required: [value]
  additionalProperties: false
  properties:
    value: { description: The digest., type: string }
---
kind: Telo.Definition
metadata:
  name: Hmac
  description: Signs with a shared key, or checks such a signature in constant time.
capability: Telo.Invocable
schema: { type: object, additionalProperties: false }
inputType:
  type: object
  required: [op, key, input]
  additionalProperties: false
  if: { properties: { op: { const: verify } } }
  then: { required: [expected] }
  properties:
    op: { description: What to do., type: string, enum: [sign, verify] }
    key: { description: The shared key., anyOf: [{ type: string }, { x-telo-type: Telo.Bytes }] }
    input: { description: What is signed., anyOf: [{ type: string }, { x-telo-type: Telo.Bytes }] }
    algorithm: { description: The hash function., type: string, enum: [sha256, sha384, sha512], default: sha256 }
    encoding: { description: How a signature is written., type: string, enum: [hex, base64url, base64], default: hex }
    expected: { description: The signature that `verify` checks. One that cannot be decoded is not valid., type: string }
outputType:
  type: object
  additionalProperties: false
  properties:
    value: { description: The signature that `sign` made., type: string }
    valid: { description: What `verify` found., type: boolean }
---
kind: Telo.Definition
metadata:
  name: PasswordHash
  description: Makes a slow, salted hash of a password, or checks a password against one in any format that it knows.
capability: Telo.Invocable
throws:
  codes:
    ERR_CRYPTO_UNSUPPORTED_HASH: { description: "`hash` is in none of the known formats." }
    ERR_PASSWORD_TOO_LONG: { description: "The password has more than the 72 bytes that bcrypt reads, and there is no pepper." }
schema:
  type: object
  additionalProperties: false
  properties:
    algorithm: { description: That of new hashes., type: string, enum: [argon2id, bcrypt, scrypt, pbkdf2], default: argon2id }
    parameters:
      description: What a new hash costs. Only the entry of `algorithm` counts.
      type: object
      additionalProperties: false
      properties:
        argon2id:
          description: For argon2id.
          type: object
          additionalProperties: false
          properties:
            memoryKiB: { description: The memory that it fills., type: integer, minimum: 8, default: 19456 }
            iterations: { description: The passes over that memory., type: integer, minimum: 1, default: 2 }
            parallelism: { description: The lanes., type: integer, minimum: 1, maximum: 255, default: 1 }
        bcrypt:
          description: For bcrypt.
          type: object
          additionalProperties: false
          properties:
            cost: { description: Each step doubles the time., type: integer, minimum: 4, maximum: 31, default: 12 }
        scrypt:
          description: For scrypt.
          type: object
          additionalProperties: false
          properties:
            cost: { description: "N, a power of two.", type: integer, minimum: 2, default: 131072 }
            blockSize: { description: r., type: integer, minimum: 1, default: 8 }
            parallelization: { description: p., type: integer, minimum: 1, default: 1 }
        pbkdf2:
          description: For PBKDF2 with SHA-256.
          type: object
          additionalProperties: false
          properties:
            iterations: { description: The rounds., type: integer, minimum: 1, default: 600000 }
    pepper:
      description: A secret that goes into every hash and not into the database. Hashes made with another pepper, or none, no longer match.
      type: string
      x-telo-eval: compile
inputType:
  type: object
  required: [op, password]
  additionalProperties: false
  if: { properties: { op: { const: verify } } }
  then: { required: [hash] }
  properties:
    op: { description: What to do., type: string, enum: [hash, verify] }
    password: { description: The password., anyOf: [{ type: string }, { x-telo-type: Telo.Bytes }] }
    hash: { description: The stored hash that `verify` checks against., type: string }
outputType:
  type: object
  additionalProperties: false
  properties:
    hash: { description: "What `hash` made, with its salt and parameters.", type: string }
    valid: { description: Whether the password matches., type: boolean }
    rehash: { description: "The password matches, but the stored hash is of another algorithm or cheaper than a new one.", type: boolean }
---
kind: Telo.Definition
metadata:
  name: Compare
  description: Compares two secrets. Unlike `==`, it takes no longer when they begin alike.
capability: Telo.Invocable
schema: { type: object, additionalProperties: false }
inputType:
  type: object
  required: [a, b]
  additionalProperties: false
  properties:
    a: { description: One secret., anyOf: [{ type: string }, { x-telo-type: Telo.Bytes }] }
    b: { description: The other., anyOf: [{ type: string }, { x-telo-type: Telo.Bytes }] }
outputType:
  type: object
  required: [equal]
  additionalProperties: false
  properties:
    equal: { description: Whether they have the same bytes., type: boolean }
---
kind: Telo.Definition
metadata:
  name: DeriveKey
  description: Derives a key for one purpose from a random secret, by HKDF.
capability: Telo.Invocable
schema: { type: object, additionalProperties: false }
inputType:
  type: object
  required: [secret]
  additionalProperties: false
  properties:
    secret: { description: The secret. A password is too easy to guess., anyOf: [{ type: string }, { x-telo-type: Telo.Bytes }] }
    salt: { description: HKDF's salt., anyOf: [{ type: string }, { x-telo-type: Telo.Bytes }] }
    info: { description: The purpose. Each gives an unrelated key., anyOf: [{ type: string }, { x-telo-type: Telo.Bytes }] }
    length: { description: "The key's bytes, at most 255 times the hash's.", type: integer, minimum: 1, maximum: 16320, default: 32 }
    hash: { description: The hash function., type: string, enum: [sha256, sha384, sha512], default: sha256 }
    encoding: { description: How the key is written., type: string, enum: [hex, base64url, base64], default: base64url }
outputType:
  type: object
  required: [key]
  additionalProperties: false
  properties:
    key: { description: The key., type: string }
