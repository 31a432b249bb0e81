kind: Telo.Application
metadata: { name: Settings }
imports: { Yaml: builtin:yaml, Console: builtin:console }
targets:
  - name: read
    invoke: { kind: Yaml.Parse }
    inputs:
      text: |
        country: no
        ports: [80, 443]
  - invoke: !ref Console.writeLine
    inputs: { output: !cel "json(steps.read.result.docs[0])" }
