kind: Telo.Application
metadata: { name: App }
imports: { Run: builtin:run }
secrets:
  token: { env: TOKEN, type: string }
targets:
  - !ref main
---
kind: Run.Sequence
metadata: { name: main }
steps:
  - { name: loud, value: !cel upper(secrets.token) }
  - name: refuse
    throw: { code: !cel "'DENIED_' + steps.loud.result", message: "refused ${{ secrets.token.substring(2) }}" }
