kind: Telo.Application
metadata: { name: Hog }
imports: { JS: builtin:javascript }
targets: [{ invoke: !ref hoard }]
---
kind: JS.Script
metadata: { name: hoard }
code: |
  function main() {
    for (const kept = []; ; ) kept.push(new Uint8Array(1 << 24).fill(1));
  }
