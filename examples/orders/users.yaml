# Signing up, and trading a password for a token.
kind: Crypto.PasswordHash
metadata: { name: hasher }
---
kind: Http.Api
metadata: { name: signUpApi }
routes:
  - summary: Sign up
    request:
      method: POST
      path: /
      schema:
        body:
          type: object
          required: [email, password]
          additionalProperties: false
          properties:
            email: { type: string, format: email, maxLength: 254 }
            password: { type: string, minLength: 12, maxLength: 256 }
    handler: !ref signUp
    inputs: { email: !cel request.body.email, password: !cel request.body.password }
    returns: [{ status: 201, content: { application/json: { body: !cel result } } }]
    catches:
      - { status: 409, when: !cel "error.?data.?violation.orValue('') == 'unique'" }
      - { status: 500 }
---
kind: Telo.Sequence
metadata: { name: signUp }
inputType:
  type: object
  properties: { email: { type: string }, password: { type: string } }
steps:
  - name: hashed
    invoke: !ref hasher
    inputs: { op: hash, password: !cel inputs.password }
  - name: added
    invoke: !ref query
    inputs:
      sql: !sql INSERT INTO users (email, hash) VALUES (lower(${{ inputs.email }}), ${{ steps.hashed.result.hash }}) RETURNING id
  - name: noted
    invoke: !ref Log.emit
    inputs: { level: info, message: A user signed up, attributes: { user.id: !cel "steps.added.result.rows[0].id" } }
outputs:
  id: !cel steps.added.result.rows[0].id
---
kind: Basic.Verifier
metadata: { name: passwords }
realm: Orders
passwords: { kind: Basic.Passwords, hasher: !ref hasher, find: !ref findUser }
---
kind: Telo.Sequence
metadata: { name: findUser }
inputType:
  type: object
  properties: { identifier: { type: string } }
steps:
  - name: found
    invoke: !ref query
    inputs:
      sql: !sql SELECT id AS subject, hash, roles FROM users WHERE email = lower(${{ inputs.identifier }})
outputs:
  user: !cel "size(steps.found.result.rows) == 0 ? null : steps.found.result.rows[0]"
---
kind: Http.Api
metadata: { name: signInApi }
routes:
  - summary: Sign in
    request: { method: POST, path: / }
    handler: { kind: Jose.Sign, keys: !ref keys, type: at+jwt, issuer: !cel variables.publicUrl, audience: orders }
    inputs:
      subject: !cel request.principal.subject
      claims: { roles: !cel request.principal.roles }
    returns:
      - status: 200
        headers: { Cache-Control: no-store }
        content: { application/json: { body: { token: !cel result.token, expiresAt: !cel result.expiresAt } } }
    catches: [{ status: 503, when: !cel error.code == 'ERR_JOSE_KEYSET_UNAVAILABLE' }]
---
# The keys are in the database, so a token outlives a restart and is good on every replica.
kind: Jose.KeySet
metadata: { name: keys }
store: { kind: Store.Store, connection: !ref db }
name: orders
wrapKey: !cel secrets.wrapKey
rotation: { retireAfter: 1h }
---
kind: Bearer.Jwt
metadata: { name: tokens }
keys: !ref keys
algorithms: [ES256]
issuer: !cel variables.publicUrl
audience: orders
