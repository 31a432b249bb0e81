kind: Telo.Application
metadata: { name: Booking }
imports: { Effect: builtin:effect, Console: builtin:console }
targets:
  - !ref main
---
kind: Effect.Action
metadata: { name: room }
inputs: { name: Atrium }
do:
  - name: book
    invoke: !ref Console.writeLine
    inputs: { output: !interpolate "booking ${{ inputs.name }}" }
outputs: { ticket: !interpolate "${{ inputs.name }}-1" }
undo:
  - name: cancel
    invoke: !ref Console.writeLine
    inputs: { output: !interpolate "cancelling ${{ outputs.ticket }}" }
---
kind: Telo.Sequence
metadata: { name: main }
steps:
  - name: meet
    invoke: !ref Console.writeLine
    inputs: { output: !interpolate "meeting with ${{ resources.room.outputs.ticket }}" }
