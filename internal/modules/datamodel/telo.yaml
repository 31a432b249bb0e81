kind: Telo.Library
metadata:
  name: DataModel
  version: 0.3.1
  description: Describes a list of records, for `crud` to serve.
exports:
  kinds: [Collection]
---
kind: Telo.Definition
metadata:
  name: Collection
  description: What a record holds, and what a list of them may be filtered, sorted and counted by.
capability: Telo.Provider
schema:
  type: object
  required: [model, query]
  properties:
    model:
      description: One record, as it is read.
      x-telo-ref: { kind: Telo.Type, use: schema }
    key: { description: The required property that tells records apart., type: string, default: id }
    query:
      description: All that a request for a list may use.
      type: object
      required: [filters, sort]
      additionalProperties: false
      properties:
        filters:
          description: The filters. A property has one entry for each operator.
          type: array
          items:
            type: object
            required: [property, operator]
            additionalProperties: false
            properties:
              property: &property { description: A property of `model`., type: string }
              operator:
                description: "`contains` needs text, a comparison text or a number, and `absent` a property that may be missing or null."
                enum: [eq, contains, gt, gte, lt, lte, in, absent]
        sort:
          description: What a list may be sorted by.
          type: array
          items: &choice
            type: object
            required: [property]
            additionalProperties: false
            properties: { property: *property }
        facets: { description: The properties whose values may be counted., type: array, items: *choice }
        search:
          description: Where a request's `search` looks.
          type: object
          required: [properties]
          additionalProperties: false
          properties:
            properties: { description: Properties that hold text., type: array, minItems: 1, items: { type: string } }
    schemas:
      description: The bodies of writes.
      type: object
      additionalProperties: false
      properties:
        create:
          description: A new record, without its key.
          x-telo-ref: { kind: Telo.Type, use: schema }
        update:
          description: A record after a change, without its key.
          x-telo-ref: { kind: Telo.Type, use: schema }
    relations:
      description: The properties that hold the key of another record, or a list of such keys.
      type: object
      additionalProperties:
        type: object
        required: [collection]
        additionalProperties: false
        properties:
          collection:
            description: Where that record is. It needs the filter `in` on its key, and may be this collection.
            x-telo-ref: { kind: Self.Collection, use: schema }
