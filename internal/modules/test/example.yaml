# Put tests in checks/. Here there is none, so the suite passes at once.
kind: Telo.Application
metadata: { name: TestExample }
imports:
  Test: builtin:test
  Console: builtin:console
targets:
  - !ref suite
  - invoke: !ref Console.writeLine
    inputs: { output: No test failed. }
---
kind: Test.Suite
metadata: { name: suite }
include: ["checks/*.yaml"]
exclude: ["checks/slow-*"]
concurrency: 2
allowEmpty: true
