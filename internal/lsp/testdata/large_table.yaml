---
kind: Telo.JsonSchema
metadata: { name: RecordNN }
schema:
  type: object
  required: [titleNN, cents]
  additionalProperties: false
  properties:
    titleNN: { type: string, minLength: 1, maxLength: 200 }
    cents: { type: integer, minimum: 1 }
    state: { enum: [draft, open, closed], default: draft }
---
kind: Http.Api
metadata: { name: apiNN }
routes:
  - summary: Add a record
    request:
      method: POST
      path: /
      schema:
        body: !ref RecordNN
    handler: !ref addNN
    inputs:
      titleNN: !cel request.body.titleNN
      cents: !cel request.body.cents
    returns:
      - status: 201
        content:
          application/json: { body: !cel result }
    catches:
      - status: 422
        when: !cel error.code == 'ERR_TOO_DEAR_NN'
      - status: 500
  - summary: List records
    request:
      method: GET
      path: /
      schema:
        query:
          type: object
          properties:
            afterNN: { type: integer, minimum: 0, default: 0 }
    handler: !ref query
    inputs:
      sql: !sql >-
        SELECT id, title, cents FROM recordsNN
        WHERE id > ${{ request.query.afterNN }} ORDER BY id LIMIT ${{ variables.pageSize }}
    returns:
      - status: 200
        content:
          application/json:
            body: !cel "result.rows.map(row, {'id': row.id, 'titleNN': row.title})"
  - summary: Delete a record
    request:
      method: DELETE
      path: /{id}
      schema:
        params:
          type: object
          properties:
            id: { type: integer }
    handler: !ref query
    inputs:
      sql: !sql DELETE FROM recordsNN WHERE id = ${{ request.params.id }}
    returns:
      - status: 204
---
kind: Telo.Sequence
metadata: { name: addNN }
inputType: !ref RecordNN
steps:
  - name: limitNN
    if: !cel inputs.cents > 1000NN
    then:
      - name: refuse
        throw:
          code: ERR_TOO_DEAR_NN
          message: !interpolate "${{ inputs.titleNN }} costs too much"
  - name: insertNN
    invoke: !ref query
    retry: { attempts: 2 }
    inputs:
      sql: !sql >-
        INSERT INTO recordsNN (title, cents)
        VALUES (${{ inputs.titleNN.trim() }}, ${{ inputs.cents }}) RETURNING id
  - name: idNN
    value: !cel steps.insertNN.result.rows[0].id
  - name: note
    invoke: !ref Log.emit
    inputs:
      level: info
      message: !interpolate "Added ${{ inputs.titleNN }}"
      attributes: { id: !cel steps.idNN.result }
outputs:
  id: !cel steps.idNN.result
  title: !cel inputs.titleNN
