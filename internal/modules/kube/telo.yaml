kind: Telo.Library
metadata:
  name: Kube
  version: 0.1.0
  description: Creates and reads Kubernetes objects, and shows results in the application's status.
exports:
  kinds: [Object, Objects, Lookup, Output]
---
kind: Telo.Definition
metadata:
  name: Object
  description: Applies an object at init, keeps it as declared, and deletes it when it is removed or the application is deleted.
capability: Telo.Provider
schema:
  type: object
  required: [object]
  additionalProperties: false
  x-telo-snapshot: { object: { type: object } }
  properties:
    object:
      description: The object. Its namespace defaults to the application's. Others read the live one as `resources.<name>.object`.
      type: object
      x-telo-eval: compile
      required: [apiVersion, kind, metadata]
      properties:
        apiVersion: { type: string, description: The API group and version. }
        kind: { type: string, description: The kind. }
        metadata:
          description: The object's metadata.
          type: object
          required: [name]
          properties:
            name: { type: string, minLength: 1, description: The object's name. }
    when:
      description: If false, the object is not applied, or is pruned if it was. Its readers see null, and its other fields are not evaluated.
      type: boolean
      x-telo-eval: compile
    createOnly:
      description: Fields of `object`, such as `spec.replicas`, that are set when absent and then left as they are in the cluster.
      type: array
      items: { type: string, minLength: 1 }
      x-telo-eval: compile
    replace:
      description: Delete the object and make it again when a change is refused as immutable.
      type: boolean
      default: false
      x-telo-eval: compile
    readyWhen:
      description: Whether the live `object` is ready. Until then its readers wait. The default goes by its status, as kstatus does; a Job must have completed.
      type: boolean
      x-telo-context: { type: object, properties: { object: {} } }
    retain:
      description: Never delete the object; only give it up.
      type: boolean
      default: false
      x-telo-eval: compile
    adopt:
      description: Take the object over if it exists and no other application owns it.
      type: boolean
      default: false
      x-telo-eval: compile
---
kind: Telo.Definition
metadata:
  name: Objects
  description: A Kube.Object for each item of a list or a map. An item is known by the object that it names, whatever its place.
capability: Telo.Provider
schema:
  type: object
  required: [forEach, object]
  additionalProperties: false
  x-telo-each: forEach
  x-telo-snapshot: { objects: { type: array, items: { type: object } } }
  properties:
    forEach:
      description: The items, which the other fields see as `item`. That of a map has `item.key` and `item.value`.
      type: [array, object]
      x-telo-eval: compile
    object:
      description: The object of an item. Others read the live ones as the list `resources.<name>.objects`, in the order of the items.
      type: object
      x-telo-eval: compile
      x-telo-context: &item { type: object, properties: { item: { x-telo-context-item-of: forEach } } }
      required: [apiVersion, kind, metadata]
      properties:
        apiVersion: { type: string, description: The API group and version. }
        kind: { type: string, description: The kind. }
        metadata:
          description: The object's metadata.
          type: object
          required: [name]
          properties:
            name: { type: string, minLength: 1, description: The object's name. No two items may name one object. }
    when:
      description: If it reads `item`, the items for which it is false are left out. Otherwise, if false, there are none, `forEach` is not evaluated, and readers see null.
      type: boolean
      x-telo-eval: compile
      x-telo-context: *item
    createOnly:
      description: Fields of `object` that are set when absent and then left as they are in the cluster.
      type: array
      items: { type: string, minLength: 1 }
      x-telo-eval: compile
      x-telo-context: *item
    replace:
      description: Delete an object and make it again when a change is refused as immutable.
      type: boolean
      default: false
      x-telo-eval: compile
      x-telo-context: *item
    readyWhen:
      description: Whether the live `object` of an item is ready. Readers wait until all are. The default goes by its status.
      type: boolean
      x-telo-context: { type: object, properties: { object: {}, item: { x-telo-context-item-of: forEach } } }
    retain:
      description: Never delete an object, not when its item goes either; only give it up.
      type: boolean
      default: false
      x-telo-eval: compile
      x-telo-context: *item
    adopt:
      description: Take an object over if it exists and no other application owns it.
      type: boolean
      default: false
      x-telo-eval: compile
      x-telo-context: *item
---
kind: Telo.Definition
metadata:
  name: Lookup
  description: Reads and watches one object, or those with some labels. It never writes or owns any.
capability: Telo.Provider
schema:
  type: object
  required: [object]
  additionalProperties: false
  x-telo-snapshot:
    object: { type: object, x-telo-without: selector }
    objects: { type: array, items: { type: object }, x-telo-with: selector }
  properties:
    object:
      description: What to read. Others read the result as `resources.<name>.object`.
      type: object
      x-telo-eval: compile
      required: [apiVersion, kind]
      additionalProperties: false
      properties:
        apiVersion: { type: string, description: The API group and version. }
        kind: { type: string, description: The kind. }
        metadata:
          description: Where to find it.
          type: object
          additionalProperties: false
          properties:
            name: { type: string, minLength: 1, description: The object's name. Leave it out with `selector`. }
            namespace: { type: string, description: Its namespace. The default is the application's. }
    selector:
      description: A label selector; `{}` matches all. Others read the matches as the list `resources.<name>.objects`, which is ordered by name and may be empty.
      type: object
      x-telo-eval: compile
      additionalProperties: false
      properties:
        matchLabels:
          description: Labels that an object must have, with these values.
          type: object
          additionalProperties: { type: string }
        matchExpressions:
          description: Requirements that its labels must all meet.
          type: array
          items:
            type: object
            required: [key, operator]
            additionalProperties: false
            properties:
              key: { type: string, description: The label. }
              operator: { type: string, enum: [In, NotIn, Exists, DoesNotExist], description: How it is tested. }
              values: { type: array, items: { type: string }, description: The values for `In` and `NotIn`. }
    optional:
      description: While the named object is absent, readers see null. Otherwise they wait for it.
      type: boolean
      default: false
      x-telo-eval: compile
    when:
      description: If false, nothing is read, and readers see null.
      type: boolean
      x-telo-eval: compile
---
kind: Telo.Definition
metadata:
  name: Output
  description: Shows a value in the application's `status.outputs`, under the resource's name.
capability: Telo.Provider
schema:
  type: object
  required: [value]
  additionalProperties: false
  x-telo-snapshot: { value: {} }
  properties:
    value:
      description: Any value that JSON can hold. A secret is refused, and a null shows nothing. Others read it as `resources.<name>.value`.
      x-telo-eval: compile
    when:
      description: If false, nothing is shown, and `value` is not evaluated.
      type: boolean
      x-telo-eval: compile
