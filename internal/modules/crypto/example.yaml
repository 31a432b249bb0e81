kind: Telo.Application
metadata: { name: SignIn }
imports: { Crypto: builtin:crypto, Console: builtin:console }
targets:
  - name: signUp
    invoke: !ref passwords
    inputs: { op: hash, password: open sesame }
  - name: signIn
    invoke: !ref passwords
    inputs: { op: verify, password: open barley, hash: !cel steps.signUp.result.hash }
  - invoke: !ref Console.writeLine
    inputs: { output: !interpolate "Let in: ${{ steps.signIn.result.valid }}" }
---
kind: Crypto.PasswordHash
metadata: { name: passwords }
