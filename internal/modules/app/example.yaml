kind: Telo.Application
metadata: { name: Supervisor }
imports:
  App: builtin:app
  Console: builtin:console
targets:
  - !ref greeter
  - invoke: !ref Console.writeLine
    inputs: { output: The greeter has started. }
---
kind: App.Instance
metadata: { name: greeter }
source: ./example-child.yaml
variables: { guest: Ada }
