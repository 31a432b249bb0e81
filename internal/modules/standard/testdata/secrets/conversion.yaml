kind: Telo.Application
metadata: { name: App }
imports: { Timer: builtin:timer }
variables:
  token: { env: TOKEN, type: string }
targets:
  - invoke: { kind: Timer.Delay }
    inputs: { duration: !cel "string(int(upper(variables.token)))" }
