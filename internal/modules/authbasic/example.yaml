kind: Telo.Application
metadata: { name: Door }
imports: { Basic: builtin:auth-basic, Crypto: builtin:crypto, Console: builtin:console }
targets:
  - name: tried
    invoke: !ref passwords
    inputs: { identifier: ada, password: pässword }
  - invoke: !ref Console.writeLine
    inputs: { output: !interpolate "Come in, ${{ steps.tried.result.principal.subject }}" }
---
kind: Basic.Passwords
metadata: { name: passwords }
hasher: { kind: Crypto.PasswordHash }
find:
  kind: Telo.Value
  value:
    user: !cel >-
      inputs.identifier != 'ada' ? null :
      {'subject': 'user-1', 'hash': '$2b$04$H4wVLPRPDDEEgDoeBHdRLukJgD7/TRIaA6tyV7UM2k6PnfAaKWoqm'}
