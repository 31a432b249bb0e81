kind: Telo.Application
metadata: { name: App }
imports: { Config: builtin:config, Fs: builtin:fs }
targets:
  - invoke: { kind: Fs.File }
    inputs: { path: !cel "base64Encode(resources.settings.token)" }
---
kind: Config.Env
metadata: { name: settings }
variables:
  token: { env: TOKEN, type: string }
