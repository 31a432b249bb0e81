kind: Telo.Application
metadata: { name: Sessions }
imports: { HttpDispatch: builtin:http-dispatch, Console: builtin:console }
targets:
  - invoke: !ref Console.writeLine
    inputs: { output: !interpolate "${{ resources.session.name }} for ${{ resources.session.path }}" }
---
# A response sets it with `cookies: [{ cookie: !ref session, value: !cel result.id, maxAge: 8h }]`.
kind: HttpDispatch.HostCookie
metadata: { name: session }
name: session
sameSite: Strict
