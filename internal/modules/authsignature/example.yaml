kind: Telo.Application
metadata: { name: Inbox }
imports: { Signature: builtin:auth-signature, Console: builtin:console }
secrets:
  shared: { env: SHARED_SECRET, type: string, default: Jefe }
targets:
  - name: verified
    invoke:
      kind: Signature.Verifier
      keys: [{ subject: the bank, algorithm: hmac-sha256, secret: !cel secrets.shared }]
    inputs:
      presentation:
        type: signature
        base: !cel b'what do ya want for nothing?'
        signatures: [!cel "bytesFromBase64('W9zBRr9gdU5qBCQmCJV1x1oAPwidJzmDnexYuWTsOEM=')"]
      confirmation: {}
      resource: null
  - invoke: !ref Console.writeLine
    inputs: { output: !interpolate "It is from ${{ steps.verified.result.principal.subject }}" }
