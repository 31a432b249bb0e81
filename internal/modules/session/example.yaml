kind: Telo.Application
metadata: { name: Visit }
imports: { Session: builtin:session, Memory: builtin:kv-store-memory, Console: builtin:console }
targets:
  - name: started
    invoke: { kind: Session.Start, sessions: !ref sessions }
    inputs:
      # In a service, this is what a password check returns.
      principal:
        { subject: ada, issuer: null, kind: user, claims: {}, scopes: [], roles: [], permissions: [], org: null,
          amr: [pwd], acr: null, sessionId: null, authenticatedAt: null, via: passwords }
  - name: before
    invoke: !ref verifier
    inputs: &presented
      presentation: { type: token, token: !cel steps.started.result.token }
      confirmation: {}
      resource: null
  - invoke: { kind: Session.EndAll, sessions: !ref sessions }
    inputs: { subject: ada }
  - { name: after, invoke: !ref verifier, inputs: *presented }
  - invoke: !ref Console.writeLine
    inputs: { output: !interpolate "First ${{ steps.before.result.principal.subject }}, then ${{ steps.after.result.reason }}" }
---
kind: Session.Sessions
metadata: { name: sessions }
store: { kind: Memory.Store }
name: web
idleTimeout: 30m
absoluteLifetime: 12h
---
kind: Session.Verifier
metadata: { name: verifier }
sessions: !ref sessions
