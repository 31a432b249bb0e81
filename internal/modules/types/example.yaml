kind: Telo.Application
metadata: { name: TypeExample }
imports:
  Type: builtin:type
  Console: builtin:console
targets:
  - name: welcome
    invoke: !ref welcome
    inputs: { name: Ada }
  - invoke: !ref Console.writeLine
    inputs: { output: !cel steps.welcome.result }
---
kind: Type.JsonSchema
metadata: { name: Guest }
schema:
  type: object
  required: [name]
  properties:
    name: { type: string }
    room: { type: string, default: the lobby }
---
kind: Telo.Value
metadata: { name: welcome }
inputType: !ref Guest
value: !interpolate "${{ inputs.name }} waits in ${{ inputs.room }}."
