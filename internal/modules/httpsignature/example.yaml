kind: Telo.Application
metadata: { name: Recipe }
imports: { Http: builtin:http-server, Console: builtin:console }
targets:
  - name: found
    invoke:
      kind: Http.FromBodySignature
      scheme: Signature
      signature: { header: x-signature, pattern: "v1=([0-9a-f]+)", encoding: hex }
      timestamp: { header: x-sent, unit: seconds }
      base: [{ type: header, header: x-sent }, { type: literal, value: ":" }, { type: body }]
    inputs:
      headers: { x-signature: v1=00ff, x-sent: "1700000000" }
      body: !cel b'paid'
  - invoke: !ref Console.writeLine
    inputs: { output: !cel string(steps.found.result.base) }
