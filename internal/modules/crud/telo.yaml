kind: Telo.Library
metadata:
  name: CRUD
  version: 0.38.0
  description: Serves a REST API over one table, with filters, sorting and pages, and no routes or SQL to write.
lang: en
imports:
  DataModel: builtin:data-model
  Http: builtin:http-server
  Sql: builtin:sql
exports:
  kinds: [Collection, Api, Reader, Resource]
---
kind: Telo.Definition
metadata:
  name: Collection
  description: The records of one table, with their shape in each operation. The property `dueOn` is the column `due_on`.
capability: Telo.Provider
extends: DataModel.Collection
schema:
  type: object
  required: [table, schemas]
  properties:
    key: { description: It is always the table's primary key `id`., type: string, const: id, default: id }
    table:
      description: The table, which has a column for each property of `model`.
      x-telo-ref: { kind: Sql.Table, use: dependency }
    schemas:
      description: The other shapes. Each has only properties of `model`, with the same types.
      type: object
      required: [list, create, update]
      additionalProperties: false
      properties:
        list:
          description: A row of a list. It requires `id`.
          x-telo-ref: { kind: Telo.Type, use: schema }
        create:
          description: "The body of `POST`. It has no `id`, and has `additionalProperties: false`."
          x-telo-ref: { kind: Telo.Type, use: schema }
        update:
          description: The body of `PUT`, and what `PATCH` must leave. The same holds for it.
          x-telo-ref: { kind: Telo.Type, use: schema }
---
kind: Telo.Definition
metadata:
  name: Api
  description: Routes to mount on a server. `GET` and `POST` on `/` list and add; `GET`, `PUT`, `PATCH` and `DELETE` on `/{id}` work on one record.
capability: Telo.Mount
schema:
  type: object
  required: [connection, collection, singular, plural]
  additionalProperties: false
  properties:
    connection:
      description: The database.
      x-telo-ref: { kind: Sql.Connection, use: dependency }
    collection:
      description: The records.
      x-telo-ref: { kind: Self.Collection, use: dependency }
    singular: { description: "What one record is called, such as `book`.", type: string }
    plural: { description: What several are called., type: string }
    idParam: { description: The name of the path's parameter. The default is `singular` with `Id` after it., type: string }
mount: !ref api
resources:
  - kind: Self.Records
    metadata: { name: records }
    connection: !cel self.connection
    collection: !cel self.collection
    singular: !cel self.singular
    plural: !cel self.plural
  - kind: Http.Api
    metadata: { name: api }
    routes:
      - request:
          method: GET
          path: /
          schema:
            query:
              type: object
              properties:
                limit: { description: The size of the page., type: integer, minimum: 1, maximum: 100, default: 25 }
                cursor: { description: The `next` of the page before., type: string }
                sort: { description: "The property to sort by, after `-` to descend.", type: string }
                facet: { description: Counts the values of this property., type: string }
                search: { description: "Text to look for, in any case.", type: string }
        operationId: !cel resources.records.operations.list
        summary: !interpolate List ${{ self.plural }}
        tags: &tags [!cel self.plural]
        handler: !ref records
        inputs: { action: list, query: !cel request.query }
        returns:
          - status: 200
            when: &done !cel result.status == 200
            content:
              application/json:
                body: &body !cel result.body
                schema:
                  type: object
                  required: [next]
                  $defs: !cel "self.collection.schemas.list.schema[?'$defs'].orValue({})"
                  properties:
                    rows: { description: The page., type: array, items: !cel self.collection.schemas.list.schema }
                    total: { description: How many rows all pages have., type: integer }
                    values:
                      description: The page of a facet.
                      type: array
                      items: { type: object, required: [value, count], properties: { value: {}, count: { type: integer } } }
                    next: { description: "The cursor of the next page, or null.", type: [string, "null"] }
          # A client that accepts only application/json must get the problem too, and not a 406.
          - { status: 400, content: &problem { application/problem+json: { body: *body }, application/json: { body: *body } } }

      - request:
          method: GET
          path: &record !interpolate "/{${{ self.?idParam.orValue(self.singular + 'Id') }}}"
          schema:
            params: &params
              type: object
              required: [!cel "self.?idParam.orValue(self.singular + 'Id')"]
              $defs: !cel "self.collection.model.schema[?'$defs'].orValue({})"
              properties: !cel "{self.?idParam.orValue(self.singular + 'Id'): self.collection.model.schema.properties.id}"
        operationId: !cel resources.records.operations.read
        summary: !interpolate Get a ${{ self.singular }}
        tags: *tags
        handler: !ref records
        inputs: { action: read, path: !cel request.params }
        returns:
          - &found
            status: 200
            when: *done
            headers: &etag { ETag: !cel result.etag }
            content: &stored { application/json: { body: *body, schema: !cel self.collection.model.schema } }
          - &missing { status: 404, content: { application/json: { body: { error: not_found } } } }

      - request:
          method: POST
          path: /
          schema: { body: !cel self.collection.schemas.create.schema }
        operationId: !cel resources.records.operations.create
        summary: !interpolate Create a ${{ self.singular }}
        tags: *tags
        handler: !ref records
        inputs: { action: create, body: !cel request.body }
        returns:
          - { status: 201, when: *done, headers: *etag, content: *stored }
          - &conflict { status: 409, when: !cel result.status == 409, content: *problem }
          - { status: 400, content: *problem }

      - request:
          method: PUT
          path: *record
          schema:
            params: *params
            headers: &conditional
              type: object
              properties:
                if-match: { description: The ETag that the record must still have., type: string }
            body: !cel self.collection.schemas.update.schema
        operationId: !cel resources.records.operations.replace
        summary: !interpolate Replace a ${{ self.singular }}
        tags: *tags
        handler: !ref records
        inputs: { action: replace, path: !cel request.params, body: !cel request.body, ifMatch: &ifMatch !cel "request.headers[?'if-match'].orValue('')" }
        returns: &changed
          - *found
          - &invalid { status: 400, when: !cel result.status == 400, content: *problem }
          - *conflict
          - &stale { status: 412, when: !cel result.status == 412, content: *problem }
          - *missing

      - request:
          method: PATCH
          path: *record
          schema:
            params: *params
            headers: *conditional
            body: { description: A JSON Merge Patch. Null clears a property., type: object }
        operationId: !cel resources.records.operations.patch
        summary: !interpolate Update a ${{ self.singular }}
        tags: *tags
        handler: !ref records
        inputs: { action: patch, path: !cel request.params, body: !cel request.body, ifMatch: *ifMatch }
        returns: *changed

      - request:
          method: DELETE
          path: *record
          schema: { params: *params, headers: *conditional }
        operationId: !cel resources.records.operations.delete
        summary: !interpolate Delete a ${{ self.singular }}
        tags: *tags
        handler: !ref records
        inputs: { action: delete, path: !cel request.params, ifMatch: *ifMatch }
        returns: [{ status: 204, when: *done }, *invalid, *conflict, *stale, *missing]
---
kind: Telo.Definition
metadata:
  name: Records
  description: Runs the statements behind an `Api`, and gives the `status`, `body` and `etag` of its answer. It is not exported.
capability: Telo.Invocable
schema:
  type: object
  required: [connection, collection, singular, plural]
  properties:
    connection:
      description: The database.
      x-telo-ref: { kind: Sql.Connection, use: dependency }
    collection:
      description: The records.
      x-telo-ref: { kind: Self.Collection, use: dependency }
    singular: { description: What one record is called., type: string }
    plural: { description: What several are called., type: string }
---
kind: Telo.Definition
metadata:
  name: Reader
  description: Gives one page of a collection's records, or of a property's values, from a table or a fixed SELECT.
capability: Telo.Invocable
throws:
  codes:
    ERR_CRUD_QUERY_INVALID:
      description: The call uses what the query does not declare, a value of the wrong type, or a cursor of another list.
      displayMessage: The list request is not valid.
      data:
        type: object
        required: [issues]
        additionalProperties: false
        properties:
          issues:
            type: array
            items:
              type: object
              required: [pointer, keyword, params]
              additionalProperties: false
              properties: { pointer: { type: string }, keyword: { type: string }, params: { type: object } }
schema:
  type: object
  required: [connection, collection]
  additionalProperties: false
  oneOf: [{ required: [table] }, { required: [select] }]
  properties:
    connection:
      description: The database.
      x-telo-ref: { kind: Sql.Connection, use: dependency }
    collection:
      description: The model, the key and the query.
      x-telo-ref: { kind: DataModel.Collection, use: dependency }
    table: { description: The table's name. The property `dueOn` is its column `due_on`., type: string }
    select:
      description: A SELECT in place of `table`, whose columns have the names of the properties. `!sql` binds values in it.
      type: string
      x-telo-eval: runtime
    query:
      description: Replaces the collection's `query`.
      x-telo-schema-from: DataModel.Collection/properties/query
    row:
      description: The shape of a row. The default is the model.
      x-telo-ref: { kind: Telo.Type, use: schema }
inputType:
  type: object
  additionalProperties: false
  properties:
    filters:
      description: What must all hold.
      type: array
      items:
        type: object
        required: [property, value]
        additionalProperties: false
        properties:
          property: { description: The property., type: string }
          operator: { description: It is left out for equality., type: string }
          value: { description: "A value of the property's type, or its text. `in` takes a list, and `absent` a boolean." }
    sort:
      description: At most one property to sort by.
      type: array
      items:
        type: object
        required: [property]
        additionalProperties: false
        properties:
          property: { description: The property., type: string }
          direction: { description: The order., enum: [asc, desc], default: asc }
    facet: { description: "Gives the `values` of this property, in place of `rows`.", type: [string, "null"] }
    search: { description: Text that a searched property must contain., type: [string, "null"] }
    limit: { description: "The size of the page, from 1 to 100. The default is 25.", type: integer }
    cursor: { description: The `next` of the page before., type: [string, "null"] }
    scope:
      description: Values that the records must have, by property. A filter on one of these is refused.
      type: object
      additionalProperties: { type: [string, number, boolean] }
outputType:
  type: object
  required: [next]
  properties:
    rows: { description: The page., type: array, items: { type: object } }
    total: { description: How many rows all pages have., type: integer }
    values:
      description: The page of a facet, in ascending order.
      type: array
      items:
        type: object
        required: [value, count]
        properties:
          value: { description: A value of the property. }
          count: { description: How many rows have it., type: integer }
    next: { description: "The cursor of the next page, or null.", type: [string, "null"] }
---
kind: Telo.Definition
metadata:
  name: Resource
  description: The simpler API of the versions before 0.24. `GET` and `POST` on `/` list and add; `GET`, `PUT` and `DELETE` on `/{id}` work on one item.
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
          - &invalid
            status: 400
            when: !cel result.?refused.orValue(0) == 400
            content: { application/json: { body: { error: invalid } } }
          - &conflict
            status: 409
            when: !cel result.?refused.orValue(0) == 409
            content: { application/json: { body: { error: conflict } } }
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
          - *invalid
          - *conflict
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
          - *invalid
          - *conflict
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
