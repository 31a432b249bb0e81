kind: Telo.Library
metadata:
  name: App
  version: 0.7.0
  description: Runs another application inside this one, to test it or to serve several as one.
imports:
  Channel: builtin:channel
exports:
  kinds: [Instance]
---
kind: Telo.Definition
metadata:
  name: Instance
  description: Starts an application when it is run as a target, and stops it when it is torn down.
capability: Telo.Service
extends: Channel.Text
status:
  type: object
  properties:
    exitCode: { description: "Null while the child runs; then 0, or 1 if it failed.", type: [integer, "null"] }
schema:
  type: object
  required: [source]
  additionalProperties: false
  properties:
    source:
      description: "The child's manifest: a path from this one, or an `oci://` or `https://` reference. It is never computed."
      type: string
      x-telo-application-source: { variables: /variables, secrets: /secrets, ports: /ports, needs: /needs }
    variables:
      description: Values by the names that the child declares. For the others it reads the environment, and then its defaults.
      type: object
      additionalProperties: true
      x-telo-eval: compile
    secrets: { description: "The same, for its secrets.", type: object, additionalProperties: true, x-telo-eval: compile }
    ports:
      description: The same, for its ports.
      type: object
      additionalProperties: { type: integer, x-telo-type: Telo.TcpPort }
      x-telo-eval: compile
    needs:
      description: The same, for its needs. Each is a `!ref` to a need or a fulfilment, or a map of its fields.
      type: object
      additionalProperties:
        anyOf:
          - x-telo-ref: { kind: Telo.Provider, use: dependency }
          - { type: object, additionalProperties: {} }
      x-telo-eval: compile
    awaitStart:
      description: Whether to wait until the child's targets have run, so that its servers listen. Turn it off for a child that waits for input.
      type: boolean
      default: true
      x-telo-eval: compile
