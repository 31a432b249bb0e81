kind: Telo.Library
metadata:
  name: Config
  version: 0.10.2
  description: Reads environment variables through resources. An application's own `variables` and `secrets` do the same with less.
exports:
  kinds: [EnvironmentVariableStore, Variables, Secrets, Env]
---
kind: Telo.Definition
metadata:
  name: EnvironmentVariableStore
  description: The environment variables that `Variables` and `Secrets` may read, as text.
capability: Telo.Provider
schema:
  type: object
  required: [schema]
  additionalProperties: true
  properties:
    schema:
      description: A JSON Schema for each variable, by name. One that has no `default` must be set.
      type: object
      additionalProperties: { type: object }
---
kind: Telo.Definition
metadata:
  name: Variables
  description: Publishes values of a store, as `resources.<name>.<key>`.
capability: Telo.Provider
schema:
  type: object
  required: [storeRef, keys]
  additionalProperties: true
  properties:
    storeRef:
      description: The store to read.
      type: object
      required: [name]
      additionalProperties: false
      properties:
        name: { type: string, description: The store's name. }
    keys:
      description: For each key, the name of one of the store's variables, or an expression over them.
      type: object
      additionalProperties: { type: string, x-telo-eval: runtime }
---
kind: Telo.Definition
metadata:
  name: Secrets
  description: As `Variables`, for values that are removed from errors and logs.
capability: Telo.Provider
schema:
  type: object
  required: [storeRef, keys]
  additionalProperties: true
  properties:
    storeRef:
      description: The store to read.
      type: object
      required: [name]
      additionalProperties: false
      properties:
        name: { type: string, description: The store's name. }
    keys:
      description: For each key, the name of one of the store's variables, or an expression over them.
      type: object
      additionalProperties: { type: string, x-telo-eval: runtime }
---
kind: Telo.Definition
metadata:
  name: Env
  description: Publishes environment variables with their types, as `resources.<name>.<key>`.
capability: Telo.Provider
schema:
  type: object
  additionalProperties: true
  properties:
    variables:
      description: Values by key. An entry's other fields are a JSON Schema for the value.
      type: object
      additionalProperties: &entry
        $ref: "telo://manifest#/$defs/JsonSchema7"
        type: object
        required: [env, type]
        additionalProperties: true
        properties:
          env: { type: string, description: The environment variable. }
          type: { type: string, enum: [string, integer, number, boolean], description: What its text is read as. }
          default: { description: "The value if it is not set. Without one, it must be." }
    secrets:
      description: As `variables`, for values that are removed from errors and logs.
      type: object
      additionalProperties: *entry
