kind: Telo.Application
metadata: { name: Hog }
imports: { JS: builtin:javascript }
targets: [{ invoke: !ref hoard }]
---
kind: JS.Script
metadata: { name: hoard }
code: |
  function main() {
    // The pieces are large, so that memory runs out before the call's budget of work does.
    let text = "x";
    while (text.length < 1 << 24) text += text;
    for (const kept = []; ; ) kept.push(text + kept.length);
  }
