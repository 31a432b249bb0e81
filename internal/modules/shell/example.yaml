kind: Telo.Application
metadata: { name: Shout }
imports: { Shell: builtin:shell, Console: builtin:console }
targets:
  - name: upper
    invoke: { kind: Shell.Command, host: !ref here }
    inputs: { args: [tr, a-z, A-Z], stdin: quiet words }
  - invoke: !ref Console.writeLine
    inputs: { output: !cel steps.upper.result.stdout }
---
kind: Shell.LocalHost
metadata: { name: here }
