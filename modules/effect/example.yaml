kind: Telo.Application
metadata: { name: Booking }
imports: { Effect: builtin:effect, Run: builtin:run, Console: builtin:console }
targets:
  - !ref main
---
kind: Effect.Action
metadata: { name: room }
inputs: { name: Atrium }
do:
  - name: book
    invoke: !ref Console.writeLine
    inputs: { output: "booking ${{ inputs.name }}" }
outputs: { ticket: "${{ inputs.name }}-1" }
undo:
  - name: cancel
    invoke: !ref Console.writeLine
    inputs: { output: "cancelling ${{ outputs.ticket }}" }
---
kind: Run.Sequence
metadata: { name: main }
steps:
  - name: meet
    invoke: !ref Console.writeLine
    inputs: { output: "meeting with ${{ resources.room.outputs.ticket }}" }
