kind: Telo.Application
metadata: { name: Hog }
imports: { JS: builtin:javascript }
targets: [{ invoke: !ref hoard }]
---
kind: JS.Script
metadata: { name: hoard }
code: |
  function main() {
    // One operation takes it all, so that the call's budget of work cannot run out first.
    return { length: "x".repeat(1 << 14).repeat(1 << 14).length };
  }
