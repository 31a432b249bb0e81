kind: Telo.Application
metadata: { name: Tickets }
imports: { Jose: builtin:jose, Memory: builtin:kv-store-memory, Console: builtin:console }
secrets:
  wrapKey: { env: WRAP_KEY, type: string, default: not-for-use-outside-this-page }
targets:
  - name: issued
    invoke: { kind: Jose.Sign, keys: !ref keys, issuer: box-office, audience: stalls }
    inputs: { subject: seat-14 }
  - name: checked
    invoke: { kind: Jose.Verify, keys: !ref keys, algorithms: [ES256], issuer: box-office, audience: balcony }
    inputs: { token: !cel steps.issued.result.token }
  - invoke: !ref Console.writeLine
    inputs: { output: !interpolate "Refused for its ${{ steps.checked.result.reason }}" }
---
kind: Jose.KeySet
metadata: { name: keys }
store: { kind: Memory.Store }
name: tickets
wrapKey: !cel secrets.wrapKey
rotation: { every: 720h, retireAfter: 1h }
