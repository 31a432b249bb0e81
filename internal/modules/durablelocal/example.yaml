kind: Telo.Application
metadata: { name: Onboarding }
imports:
  Console: builtin:console
  Local: builtin:durable-local
  Files: builtin:durable-journal-file
targets: [!ref main]
---
kind: Files.Journal
metadata: { name: runs }
directory: runs
---
kind: Local.Workflow
metadata: { name: onboard }
journal: !ref runs
runId: !cel "'onboard:' + inputs.name"
inputs: { name: !cel inputs.name }
steps:
  - { name: greet, invoke: !ref Console.writeLine, inputs: { output: !cel "'Welcome, ' + inputs.name" } }
---
kind: Telo.Sequence
metadata: { name: main }
steps:
  - { name: first, invoke: !ref onboard, inputs: { name: Ada } }
  - name: end
    invoke: { kind: Local.Result, journal: !ref runs, wait: 1m }
    inputs: { run: !cel steps.first.result.runId }
  # The id is taken, so Ada is not greeted again.
  - { name: second, invoke: !ref onboard, inputs: { name: Ada } }
  - { name: tell, invoke: !ref Console.writeLine, inputs: { output: !cel "steps.second.result.runId + ' is ' + steps.second.result.status" } }
