kind: Telo.Application
metadata: { name: BehindAProxy }
imports: { Auth: builtin:auth, Console: builtin:console }
targets:
  - name: verified
    invoke: { kind: Auth.TrustedHeader, claimNames: { roles: groups } }
    inputs:
      presentation: { type: asserted, subject: ada, claims: { groups: clerks cashiers } }
      confirmation: {}
      resource: null
  - invoke: !ref Console.writeLine
    inputs: { output: !cel "steps.verified.result.principal.roles.join(' and ')" }
