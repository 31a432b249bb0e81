kind: Telo.Library
metadata:
  name: Kube
  version: 0.1.0
  description: Kubernetes objects that belong to the application.
exports:
  kinds: [Object]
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
