kind: Telo.Library
metadata:
  name: Test
  version: 0.14.1
  description: Runs other manifests as tests.
exports:
  kinds: [Suite]
---
kind: Telo.Definition
metadata:
  name: Suite
  description: Runs each matching manifest as an application of its own, and fails if one of them does.
capability: Telo.Runnable
schema:
  type: object
  properties:
    include:
      description: Patterns of the tests, from this manifest's folder. By default `**/tests/*.yaml`.
      type: array
      items: { type: string }
      x-telo-eval: compile
    exclude:
      description: Patterns of files that are not tests. By default `**/__fixtures__/**`.
      type: array
      items: { type: string }
      x-telo-eval: compile
    filter: { type: string, description: Only tests whose path holds this text run., x-telo-eval: compile }
    concurrency: { type: integer, minimum: 1, description: How many tests run at once. By default 3., x-telo-eval: compile }
    allowEmpty: { type: boolean, description: Whether a suite that finds no test passes., x-telo-eval: compile }
    env:
      description: Environment variables for every test, which win over all others.
      type: object
      additionalProperties: { type: string }
      x-telo-eval: compile
