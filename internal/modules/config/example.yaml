kind: Telo.Application
metadata: { name: ConfigExample }
imports:
  Config: builtin:config
  Console: builtin:console
targets:
  - invoke: !ref Console.writeLine
    inputs: { output: !interpolate "Starting ${{ resources.settings.workers }} workers." }
---
kind: Config.Env
metadata: { name: settings }
variables:
  workers: { env: EXAMPLE_WORKERS, type: integer, minimum: 1, default: 4 }
