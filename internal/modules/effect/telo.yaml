kind: Telo.Library
metadata:
  name: Effect
  version: 0.1.0
  description: Makes a change to the outside world, such as registering a webhook, and undoes it when the application is deleted.
exports:
  kinds: [Action]
---
kind: Telo.Definition
metadata:
  name: Action
  description: Runs `do` at init, once for its inputs, and `undo` when it is removed or the application is deleted.
capability: Telo.Provider
schema:
  type: object
  required: [do, undo]
  additionalProperties: false
  properties:
    key:
      description: What identifies the action across revisions. The default is the resource's name, behind those of its imports.
      type: string
      minLength: 1
      x-telo-eval: compile
    inputs:
      description: Values that are recorded for `do` and `undo`. When they change, `do` runs again and `undo` does not.
      type: object
      x-telo-eval: compile
    do:
      description: The steps that make the change. They are repeated until their success is recorded.
      type: array
      items: { $ref: "telo://manifest#/$defs/Step" }
      x-telo-context:
        type: object
        properties:
          inputs: { type: object }
          effect: &effect
            type: object
            additionalProperties: false
            properties: { id: { type: string } }
    outputs:
      description: Values to record, computed from the `steps` of `do`. Others read them as `resources.<name>.outputs`.
      type: object
      x-telo-context:
        type: object
        properties: { inputs: { type: object }, effect: *effect, steps: { type: object } }
    undo:
      description: The steps that take the change back. They run at least once; `outputs` is null if `do` never finished.
      type: array
      items: { $ref: "telo://manifest#/$defs/Step" }
      x-telo-context:
        type: object
        properties: { inputs: { type: object }, effect: *effect, outputs: {} }
