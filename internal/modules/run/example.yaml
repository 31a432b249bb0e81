kind: Telo.Application
metadata: { name: Parcels }
imports: { Run: builtin:run, Console: builtin:console }
targets:
  - !ref main
---
kind: Run.Choice
metadata: { name: carrier }
inputType: { kind: Telo.JsonSchema, schema: { type: object, properties: { kilos: { type: number } } } }
choices:
  - when: !cel inputs.kilos > 20.0
    value: van
default: { value: bicycle }
---
kind: Run.Iteration
metadata: { name: main }
collection: [3, 45]
steps:
  - name: choose
    invoke: !ref carrier
    inputs: { kilos: !cel item }
  - name: print
    invoke: !ref Console.writeLine
    inputs: { output: !interpolate "${{ item }} kg goes by ${{ steps.choose.result }}" }
