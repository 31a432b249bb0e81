kind: Telo.Application
metadata: { name: Initials }
imports: { JS: builtin:javascript, Console: builtin:console }
targets:
  - name: abbreviate
    invoke: !ref initials
    inputs: { title: portable network graphics }
  - invoke: !ref Console.writeLine
    inputs: { output: !cel steps.abbreviate.result.letters }
---
kind: JS.Script
metadata: { name: initials }
code: |
  function main({ title }) {
    return { letters: title.match(/\b\w/g).join("").toUpperCase() };
  }
