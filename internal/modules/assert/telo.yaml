kind: Telo.Library
metadata:
  name: Assert
  version: 0.22.1
  description: Checks values, schemas and manifests in tests. A check that does not hold fails with `ERR_ASSERTION_FAILED`.
exports:
  kinds: [ModuleContext, Schema, Events, Manifest, Equals, Matches, Contains]
  resources: [equals, matches, contains]
---
kind: Telo.Definition
metadata:
  name: ModuleContext
  description: Checks the variables and secrets that imports were given.
capability: Telo.Runnable
schema:
  type: object
  properties:
    resources:
      description: What each import must hold, by its alias.
      type: object
      additionalProperties:
        type: object
        additionalProperties: false
        properties:
          variables: { type: object, additionalProperties: true, description: Values by name. Others may exist. }
          secrets: { type: object, additionalProperties: true, description: Values by name. They are never printed. }
    variables: { type: object, additionalProperties: true, description: "Accepted, and not checked." }
    secrets: { type: object, additionalProperties: true, description: "Accepted, and not checked." }
---
kind: Telo.Definition
metadata:
  name: Schema
  description: Checks the inputs of its call against a JSON Schema.
capability: Telo.Runnable
schema:
  type: object
  required: [schema]
  properties:
    schema: { description: The schema that the inputs must meet. }
---
kind: Telo.Definition
metadata:
  name: Events
  description: Checks the events that the application has emitted since this resource was created.
capability: Telo.Runnable
schema:
  type: object
  required: [expect]
  properties:
    filter:
      description: Only events that match one of these are looked at. By default, all are.
      type: array
      items:
        type: object
        required: [type]
        properties:
          type: { type: string, description: "An event's name, in which `*` stands for one part." }
    expect:
      description: Events that must have come in this order, mixed with events to count.
      type: array
      items:
        type: object
        required: [event]
        properties:
          event: { type: string, description: "A name such as `main.Invoked`, in which `*` stands for one part." }
          payload: { type: object, description: Fields that the event must have. Others may exist. }
          times:
            description: How many such events there must be in all. The entry then has no place in the order.
            type: integer
            minimum: 0
---
kind: Telo.Definition
metadata:
  name: Manifest
  description: Compiles another manifest, as `telo check` does, and checks what is reported. It can run it too.
capability: Telo.Runnable
schema:
  type: object
  required: [source, expect]
  properties:
    source: { type: string, description: "The manifest's path, relative to this one." }
    expect:
      description: What must happen.
      type: object
      properties:
        errors:
          description: Errors that must be among those reported. If none is listed, none may be reported.
          type: array
          items: &diagnostic
            type: object
            properties:
              code: { type: string, description: The exact code. }
              message: { type: string, description: A part of the message. }
              fix: { type: string, description: A part of the replacement that the diagnostic must offer. }
        warnings:
          description: Warnings that must be among those reported.
          type: array
          items: *diagnostic
        loadError: { type: string, description: A part of the message with which loading must fail. }
        runs: { type: boolean, description: "Run it too, which must succeed." }
        stdout: { type: string, description: "Run it too, which must succeed and print exactly this." }
        runFails: { type: string, description: "Run it too, which must fail with this text in its error or on standard error." }
---
kind: Telo.Definition
metadata:
  name: Equals
  description: Checks that two values are equal, at every depth.
capability: Telo.Runnable
schema: { type: object, additionalProperties: false }
inputType:
  type: object
  required: [actual, expected]
  properties:
    actual: { description: The value under test. }
    expected: { description: What it must be. }
---
kind: Telo.Definition
metadata:
  name: Matches
  description: Checks text against an ECMAScript regular expression.
capability: Telo.Runnable
schema: { type: object, additionalProperties: false }
inputType:
  type: object
  required: [actual, pattern]
  properties:
    actual: { type: string, description: The text under test. }
    pattern: { type: string, description: "The expression, without slashes around it." }
    flags: { type: string, description: "Its flags, such as `i`." }
---
kind: Telo.Definition
metadata:
  name: Contains
  description: Checks that text holds other text, or that a list holds a value.
capability: Telo.Runnable
schema: { type: object, additionalProperties: false }
inputType:
  type: object
  required: [actual, value]
  properties:
    actual: { description: The text or the list under test. }
    value: { description: What must be in it. }
---
kind: Self.Equals
metadata: { name: equals }
---
kind: Self.Matches
metadata: { name: matches }
---
kind: Self.Contains
metadata: { name: contains }
