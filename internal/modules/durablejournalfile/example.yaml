kind: Telo.Application
metadata: { name: Reminders }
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
metadata: { name: remind }
journal: !ref runs
steps:
  - { name: say, invoke: !ref Console.writeLine, inputs: { output: Renew the certificate } }
---
kind: Telo.Sequence
metadata: { name: main }
steps:
  # This writes runs/certificate.ndjson, where a resumer finds it in 60 days.
  - { name: plan, invoke: { kind: Local.Schedule, workflow: !ref remind, runId: certificate, after: 60d } }
  - { name: look, invoke: { kind: Local.Status, journal: !ref runs, run: certificate } }
  - { name: tell, invoke: !ref Console.writeLine, inputs: { output: !cel steps.look.result.status } }
