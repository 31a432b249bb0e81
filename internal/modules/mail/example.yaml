kind: Telo.Application
metadata: { name: Library }
imports: { Mail: builtin:mail, Console: builtin:console }
targets:
  - invoke: !ref outbox
    inputs:
      to: { name: Noor, address: noor@example.org }
      subject: Your book is due on Friday
      text: Bring it back, or renew it.
  - name: kept
    invoke: { kind: Mail.CaptureRead, capture: !ref outbox }
    inputs: { to: noor@example.org }
  - invoke: !ref Console.writeLine
    inputs: { output: !cel "steps.kept.result.messages[0].subject" }
---
# To deliver, make this a Mail.Smtp with `host`, `from` and `auth`.
kind: Mail.Capture
metadata: { name: outbox }
