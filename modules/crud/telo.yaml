kind: Telo.Library
metadata:
  name: CRUD
  version: 0.12.0
  description: A REST API over one table.
imports:
  Http: builtin:http-server
  Sql: builtin:sql
exports:
  kinds: [Resource]
---
kind: Telo.Definition
metadata:
  name: Resource
  description: Routes to mount on a server. `GET` and `POST` on `/` list and add; `GET`, `PUT` and `DELETE` on `/{id}` work on one item.
capability: Telo.Mount
schema:
  type: object
  required: [connection, model, singular, plural]
  properties:
    connection:
      description: The database.
      x-telo-ref: { kind: Sql.Connection, use: dependency }
    singular: { description: "What one item is called, such as `book`.", type: string }
    plural: { description: What several are called., type: string }
    table: { description: "The table, whose key is the integer `id`. The default is `plural`.", type: string }
    idParam: { description: The name of the path's parameter. The default is `singular` with `Id` after it., type: string }
    model:
      description: An item, without its `id`. The property `dueDate` is the column `due_date`.
      x-telo-ref: { kind: Telo.Type, use: schema }
mount: api
resources:
  - kind: Self.Store
    metadata: { name: store }
    connection: !cel self.connection
    table: !cel self.?table.orValue(self.plural)
    properties: !cel keys(self.model.schema.?properties.orValue({}))
  - kind: Http.Api
    metadata: { name: api }
    routes:
      - request: { method: GET, path: / }
        operationId: list${{ upper(self.plural.substring(0, 1)) }}${{ self.plural.substring(1) }}
        summary: List ${{ self.plural }}
        tags: &tags [!cel self.plural]
        handler: !ref store
        inputs: { action: list }
        returns:
          - status: 200
            content: { application/json: { body: !cel result.rows } }

      - request:
          method: GET
          path: &item "/{${{ self.?idParam.orValue(self.singular + 'Id') }}}"
          schema:
            params: &params
              type: object
              required: [!cel "self.?idParam.orValue(self.singular + 'Id')"]
              properties: !cel "{self.?idParam.orValue(self.singular + 'Id'): {'type': 'integer', 'description': 'Item id.'}}"
        operationId: get${{ upper(self.singular.substring(0, 1)) }}${{ self.singular.substring(1) }}
        summary: Get a ${{ self.singular }}
        tags: *tags
        handler: !ref store
        inputs: { action: read, path: !cel request.params }
        returns:
          - status: 200
            when: &found !cel result.rowCount > 0
            content: { application/json: { body: !cel "result.rows[0]" } }
          - &missing
            status: 404
            content: { application/json: { body: { error: not_found } } }

      - request:
          method: POST
          path: /
          schema: { body: !cel self.model.schema }
        operationId: create${{ upper(self.singular.substring(0, 1)) }}${{ self.singular.substring(1) }}
        summary: Create a ${{ self.singular }}
        tags: *tags
        handler: !ref store
        inputs: { action: create, item: !cel request.body }
        returns:
          - status: 201
            content: &echo { application/json: { body: !cel request.body } }

      - request:
          method: PUT
          path: *item
          schema:
            params: *params
            body:
              type: object
              additionalProperties: false
              properties: !cel self.model.schema.?properties.orValue({})
        operationId: update${{ upper(self.singular.substring(0, 1)) }}${{ self.singular.substring(1) }}
        summary: Update a ${{ self.singular }}
        tags: *tags
        handler: !ref store
        inputs: { action: update, path: !cel request.params, item: !cel request.body }
        returns:
          - { status: 200, when: *found, content: *echo }
          - *missing

      - request:
          method: DELETE
          path: *item
          schema: { params: *params }
        operationId: delete${{ upper(self.singular.substring(0, 1)) }}${{ self.singular.substring(1) }}
        summary: Delete a ${{ self.singular }}
        tags: *tags
        handler: !ref store
        inputs: { action: delete, path: !cel request.params }
        returns:
          - { status: 204, when: *found }
          - *missing
---
kind: Telo.Definition
metadata:
  name: Store
  description: Runs the statements behind a `Resource`. It is not exported.
capability: Telo.Invocable
schema:
  type: object
  required: [connection, table, properties]
  properties:
    connection:
      description: The database.
      x-telo-ref: { kind: Sql.Connection, use: dependency }
    table: { description: The table's name., type: string }
    properties: { description: The properties of an item., type: array, items: { type: string } }
