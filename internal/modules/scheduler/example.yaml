kind: Telo.Application
metadata: { name: Report }
imports:
  Schedule: builtin:scheduler
  Console: builtin:console
targets:
  # Once now, and then each morning for as long as the application runs.
  - !ref report
  - !ref mornings
---
kind: Schedule.Cron
metadata: { name: mornings }
cron: 30 7 * * MON-FRI
timezone: Europe/Lisbon
invoke: !ref report
---
kind: Telo.Sequence
metadata: { name: report }
steps:
  - name: send
    invoke: !ref Console.writeLine
    inputs: { output: Report sent }
