kind: Telo.Application
metadata: { name: Approval }
imports:
  Console: builtin:console
  Durable: builtin:durable
  Local: builtin:durable-local
  Files: builtin:durable-journal-file
targets: [!ref main]
---
kind: Files.Journal
metadata: { name: runs }
directory: runs
---
kind: Durable.Await
metadata: { name: approval }
token: !cel "'expense:' + inputs.expense"
timeout: 10ms # Days, in earnest.
---
kind: Local.Workflow
metadata: { name: reimburse }
journal: !ref runs
inputs: { expense: !cel inputs.expense }
steps:
  - name: ask
    try:
      - { name: answer, invoke: !ref approval, inputs: { expense: !cel inputs.expense } }
    catch:
      - { name: sigh, invoke: !ref Console.writeLine, inputs: { output: !cel error.code } }
  - { name: rest, invoke: { kind: Durable.Sleep, for: 20ms } }
  - { name: close, invoke: !ref Console.writeLine, inputs: { output: closed } }
---
kind: Telo.Sequence
metadata: { name: main }
# A service lists its resumer in the application's `targets`. This one ends with the sequence.
with: [{ kind: Local.Resumer, metadata: { name: resumer }, workflow: !ref reimburse }]
targets: [!ref resumer]
steps:
  - { name: start, invoke: !ref reimburse, inputs: { expense: "42" } }
  - name: end
    invoke: { kind: Local.Result, journal: !ref runs, wait: 1m }
    inputs: { run: !cel steps.start.result.runId }
