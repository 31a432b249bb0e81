kind: Telo.Application
metadata: { name: App }
imports: { Yaml: builtin:yaml }
secrets:
  token: { env: TOKEN, type: string }
targets:
  - invoke: { kind: Yaml.Parse }
    inputs: { text: "key: *${{ secrets.token }}" }
