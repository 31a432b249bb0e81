kind: Telo.Application
metadata: { name: Gate }
imports: { Bearer: builtin:auth-bearer, Jose: builtin:jose, Memory: builtin:kv-store-memory, Console: builtin:console }
targets:
  - name: issued
    invoke: { kind: Jose.Sign, keys: !ref keys, type: at+jwt, issuer: "https://id.example.com", audience: gate }
    inputs: { subject: ada, claims: { scope: enter leave } }
  - name: verified
    invoke: !ref tokens
    inputs: { presentation: { type: token, token: !cel steps.issued.result.token }, confirmation: {}, resource: null }
  - invoke: !ref Console.writeLine
    inputs: { output: !cel "'She may ' + steps.verified.result.principal.scopes.join(' and ')" }
---
kind: Bearer.Jwt
metadata: { name: tokens }
keys: !ref keys
algorithms: [ES256]
issuer: https://id.example.com
audience: gate
---
kind: Jose.KeySet
metadata: { name: keys }
store: { kind: Memory.Store }
name: gate
wrapKey: not-for-use-outside-this-page
rotation: { retireAfter: 1h }
