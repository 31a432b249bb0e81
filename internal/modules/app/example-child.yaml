kind: Telo.Application
metadata: { name: Greeter }
imports:
  Console: builtin:console
variables:
  guest: { env: GUEST, type: string }
targets:
  - invoke: !ref Console.writeLine
    inputs: { output: !interpolate "Welcome, ${{ variables.guest }}!" }
