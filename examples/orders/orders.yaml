# A customer places and lists orders, and a clerk lists everybody's.
kind: Http.Api
metadata: { name: ordersApi }
routes:
  - summary: Place an order
    request:
      method: POST
      path: /orders
      schema:
        body:
          type: object
          required: [reference, cents]
          additionalProperties: false
          properties:
            reference: { type: string, pattern: '^[\w-]{1,40}$', description: The customer's own name for it. }
            cents: { type: integer, minimum: 1, maximum: 100000000 }
    handler: !ref query
    inputs:
      sql: !sql >-
        INSERT INTO orders (customer, reference, cents)
        VALUES (${{ int(request.principal.subject) }}, ${{ request.body.reference }}, ${{ request.body.cents }})
        RETURNING id, reference, cents, paid
    returns: [{ status: 201, content: { application/json: { body: !cel "result.rows[0]" } } }]
    catches: [{ status: 409, when: !cel "error.?data.?violation.orValue('') == 'unique'" }]

  - summary: List my orders
    request:
      method: GET
      path: /orders
      schema:
        query: &paging
          type: object
          properties:
            after: { type: integer, minimum: 0, maximum: 2147483647, default: 0, description: The `next` of the page before. }
            limit: { type: integer, minimum: 1, maximum: 100, default: 20 }
    handler: !ref page
    inputs: { customer: !cel int(request.principal.subject), after: !cel request.query.after, limit: !cel request.query.limit }
    returns: [{ status: 200, content: { application/json: { body: !cel result } } }]

  - summary: List all orders
    request: { method: GET, path: /all-orders, schema: { query: *paging } }
    authorization: { policy: !ref roles, action: audit }
    handler: !ref page
    inputs: { customer: null, after: !cel request.query.after, limit: !cel request.query.limit }
    returns: [{ status: 200, content: { application/json: { body: !cel result } } }]
---
kind: Authz.CelPolicy
metadata: { name: roles }
rules:
  - when: !cel principal != null && 'clerk' in principal.roles
---
# A page starts after an id and not at an offset, so that a new order shifts nothing.
kind: Telo.Sequence
metadata: { name: page }
inputType:
  type: object
  properties: { customer: { type: [integer, "null"] }, after: { type: integer }, limit: { type: integer } }
steps:
  - name: read
    invoke: !ref query
    inputs:
      sql: !sql >-
        SELECT id, reference, cents, paid FROM orders
        WHERE customer = coalesce(${{ inputs.customer }}::integer, customer) AND id > ${{ inputs.after }}
        ORDER BY id LIMIT ${{ inputs.limit }}
  - name: rows
    value: !cel steps.read.result.rows
outputs:
  orders: !cel steps.rows.result
  next: !cel "size(steps.rows.result) < inputs.limit ? null : steps.rows.result[inputs.limit - 1].id"
