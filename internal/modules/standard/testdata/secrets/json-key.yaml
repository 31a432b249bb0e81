kind: Telo.Application
metadata: { name: App }
imports: { Console: builtin:console }
secrets:
  token: { env: TOKEN, type: object }
targets:
  - invoke: !ref Console.writeLine
    inputs: { output: !cel secrets.token.absent }
