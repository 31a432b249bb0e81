kind: Telo.Library
metadata:
  name: Collection
  version: 0.9.1
  description: Groups, sorts, joins and reduces lists, by expressions.
exports:
  kinds: [GroupBy, Summarize, Fold, Sort, Distinct, Chunk, Join]
---
kind: Telo.Definition
metadata:
  name: GroupBy
  description: Makes one row of the items that have the same key.
capability: Telo.Invocable
inputType: { type: object, additionalProperties: true }
outputType:
  type: object
  required: [rows]
  additionalProperties: false
  properties:
    rows:
      description: Each group's key and aggregates. Without `orderBy`, groups keep the order of their first items.
      type: array
      items: { type: object, additionalProperties: true }
schema:
  type: object
  required: [collection, key]
  additionalProperties: false
  properties:
    collection:
      description: The list.
      type: array
      x-telo-context: { type: object, properties: { inputs: {} } }
    key:
      description: The fields that tell groups apart. They see `item`, `index` and `items`.
      type: object
      additionalProperties: true
      x-telo-context:
        type: object
        properties:
          inputs: {}
          item: { x-telo-context-element-from: collection }
          index: { type: integer }
          items: { type: array }
    aggregate:
      description: More fields for the row. They see its `key`, and its items as `group`.
      type: object
      additionalProperties: true
      x-telo-context:
        type: object
        properties: { inputs: {}, key: { type: object }, group: { type: array } }
    orderBy:
      description: What to sort the rows by, the most significant first. It sees `row`.
      type: array
      x-telo-context: { type: object, properties: { row: { type: object } } }
      items:
        type: object
        required: [by]
        additionalProperties: false
        properties:
          by: { description: The value to compare. }
          descending: { type: boolean, default: false, description: Puts the greatest first. }
---
kind: Telo.Definition
metadata:
  name: Summarize
  description: Computes one object from a whole list.
capability: Telo.Invocable
inputType: { type: object, additionalProperties: true }
outputType:
  type: object
  required: [summary]
  additionalProperties: false
  properties:
    summary:
      description: The value of `aggregate`.
      type: object
      additionalProperties: true
schema:
  type: object
  required: [collection, aggregate]
  additionalProperties: false
  properties:
    collection:
      description: The list.
      type: array
      x-telo-context: { type: object, properties: { inputs: {} } }
    aggregate:
      description: The fields to compute. They see the list as `group`.
      type: object
      additionalProperties: true
      x-telo-context: { type: object, properties: { inputs: {}, group: { type: array } } }
---
kind: Telo.Definition
metadata:
  name: Fold
  description: Carries a state through a list, item by item, and returns a value made of the last state.
capability: Telo.Invocable
inputType: { type: object, additionalProperties: true }
throws:
  codes:
    INVALID_COLLECTION: { description: The collection is not a list. }
    ERR_INVALID_PREDICATE: { description: The condition gave something that is not a boolean. }
    INVALID_VALUE: { description: "`value` is null. This fails the resource when it is created." }
schema:
  type: object
  required: [collection, initial, accumulate, value]
  additionalProperties: false
  properties:
    accType:
      description: The type of the state, against which `initial` and `accumulate` are checked before the run.
      x-telo-ref: { kind: Telo.Type, use: schema }
    outputType:
      description: The type that the result must have.
      x-telo-ref: { kind: Telo.Type, use: schema }
    collection:
      description: The list.
      type: array
      x-telo-context: { type: object, properties: { inputs: {} } }
    initial:
      description: The first state.
      x-telo-value-schema-from: accType
      x-telo-context: { type: object, properties: { inputs: {} } }
    while:
      description: Whether to take the next item. Once it is false, the rest are left. It sees what `accumulate` does.
      type: boolean
      x-telo-context: &seesStep
        type: object
        properties:
          inputs: {}
          acc: { x-telo-context-from-root: accType }
          item: { x-telo-context-element-from: collection }
          index: { type: integer }
          items: { type: array }
    accumulate:
      description: The whole next state. It sees the present one as `acc`, and `item`, `index` and `items`.
      x-telo-value-schema-from: accType
      x-telo-context: *seesStep
    value:
      description: The result. It sees `acc` and `items`.
      x-telo-value-schema-from: outputType
      x-telo-context:
        type: object
        properties:
          inputs: {}
          acc: { x-telo-context-from-root: accType }
          items: { type: array }
---
kind: Telo.Definition
metadata:
  name: Sort
  description: Sorts a list by computed values. Items that compare equal keep their order.
capability: Telo.Invocable
inputType: { type: object, additionalProperties: true }
outputType:
  type: object
  required: [items]
  additionalProperties: false
  properties:
    items:
      description: The sorted list.
      type: array
schema:
  type: object
  required: [collection, order]
  additionalProperties: false
  properties:
    collection:
      description: The list.
      type: array
      x-telo-context: { type: object, properties: { inputs: {} } }
    order:
      description: What to sort by, the most significant first. It sees `item`, `index` and `items`.
      type: array
      minItems: 1
      x-telo-context:
        type: object
        properties:
          inputs: {}
          item: { x-telo-context-element-from: collection }
          index: { type: integer }
          items: { type: array }
      items:
        type: object
        required: [by]
        additionalProperties: false
        properties:
          by: { description: The value to compare. }
          descending: { type: boolean, default: false, description: Puts the greatest first. }
---
kind: Telo.Definition
metadata:
  name: Distinct
  description: Drops each item whose key an earlier item had.
capability: Telo.Invocable
inputType: { type: object, additionalProperties: true }
outputType:
  type: object
  required: [items]
  additionalProperties: false
  properties:
    items:
      description: The items that are left.
      type: array
schema:
  type: object
  required: [collection, key]
  additionalProperties: false
  properties:
    collection:
      description: The list.
      type: array
      x-telo-context: { type: object, properties: { inputs: {} } }
    key:
      description: The fields that tell items apart. They see `item`, `index` and `items`.
      type: object
      additionalProperties: true
      x-telo-context:
        type: object
        properties:
          inputs: {}
          item: { x-telo-context-element-from: collection }
          index: { type: integer }
          items: { type: array }
---
kind: Telo.Definition
metadata:
  name: Chunk
  description: Cuts a list into shorter lists.
capability: Telo.Invocable
inputType: { type: object, additionalProperties: true }
outputType:
  type: object
  required: [chunks]
  additionalProperties: false
  properties:
    chunks:
      description: The pieces. All but the last have `size` items.
      type: array
      items: { type: array }
schema:
  type: object
  required: [collection, size]
  additionalProperties: false
  properties:
    collection:
      description: The list.
      type: array
      x-telo-context: { type: object, properties: { inputs: {} } }
    size:
      description: How many items a piece holds.
      type: integer
      minimum: 1
      x-telo-context: { type: object, properties: { inputs: {} } }
---
kind: Telo.Definition
metadata:
  name: Join
  description: Pairs the items of two lists that have the same key.
capability: Telo.Invocable
inputType: { type: object, additionalProperties: true }
outputType:
  type: object
  required: [rows]
  additionalProperties: false
  properties:
    rows:
      description: A row for each pair, in the order of the left list and then of the right.
      type: array
      items: { type: object, additionalProperties: true }
schema:
  type: object
  required: [left, right, on]
  additionalProperties: false
  properties:
    left:
      description: The first list.
      type: array
      x-telo-context: { type: object, properties: { inputs: {} } }
    right:
      description: The second list.
      type: array
      x-telo-context: { type: object, properties: { inputs: {} } }
    type:
      description: With `left`, an item of the left list that has no partner is paired with null.
      enum: [inner, left]
      default: inner
    on:
      description: The keys to compare.
      type: object
      required: [left, right]
      additionalProperties: false
      properties:
        left:
          description: The key of an item of the left list. It sees the item as `left`, and `index` and `items`.
          x-telo-context:
            type: object
            properties:
              inputs: {}
              left: { x-telo-context-element-from: left }
              index: { type: integer }
              items: { type: array }
        right:
          description: The key of an item of the right list. It sees the item as `right`, and `index` and `items`.
          x-telo-context:
            type: object
            properties:
              inputs: {}
              right: { x-telo-context-element-from: right }
              index: { type: integer }
              items: { type: array }
    select:
      description: The fields of a row. They see `left` and `right`, which are also its fields by default.
      type: object
      additionalProperties: true
      x-telo-context:
        type: object
        properties:
          inputs: {}
          left: { x-telo-context-element-from: left }
          right: { x-telo-context-element-from: right }
