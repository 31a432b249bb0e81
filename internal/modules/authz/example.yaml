kind: Telo.Application
metadata: { name: Library }
imports: { Authz: builtin:authz, Console: builtin:console }
targets:
  - name: asked
    invoke: !ref rules
    inputs: { principal: null, action: borrow, resource: null, context: {} }
  - invoke: !ref Console.writeLine
    inputs: { output: !cel steps.asked.result.reason }
---
kind: Authz.CelPolicy
metadata: { name: rules }
rules:
  - when: !cel action == 'browse'
  - when: !cel principal != null && 'member' in principal.roles
  - { when: true, allow: false, reason: Only members borrow }
