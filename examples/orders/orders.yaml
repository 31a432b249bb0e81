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
    handler: !ref place
    inputs: { customer: !cel int(request.principal.subject), reference: !cel request.body.reference, cents: !cel request.body.cents }
    returns: [{ status: 201, content: { application/json: { body: !cel result } } }]
    catches:
      - { status: 409, when: !cel "error.?data.?violation.orValue('') == 'unique'" }
      - { status: 500 }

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
# The order and its receipt commit together, or neither does.
kind: Sql.Transaction
metadata: { name: place }
connection: !ref db
inputs: { customer: !cel inputs.customer, reference: !cel inputs.reference, cents: !cel inputs.cents }
steps:
  kind: Telo.Sequence
  inputType:
    type: object
    properties: { customer: { type: integer }, reference: { type: string }, cents: { type: integer } }
  steps:
    - name: added
      invoke: !ref query
      inputs:
        sql: !sql >-
          INSERT INTO orders (customer, reference, cents) VALUES (${{ inputs.customer }}, ${{ inputs.reference }}, ${{ inputs.cents }})
          RETURNING id, (SELECT email FROM users WHERE users.id = customer)
    - name: order
      value: !cel steps.added.result.rows[0]
    - name: receipt
      invoke: !ref sendLater
      inputs:
        id: !interpolate receipt-${{ steps.order.result.id }}
        message:
          to: !cel steps.order.result.email
          subject: !interpolate Your order ${{ inputs.reference }}
          text: !interpolate Thank you. We send it once its ${{ inputs.cents }} cents are paid.
  outputs: { id: !cel steps.order.result.id, reference: !cel inputs.reference, cents: !cel inputs.cents, paid: 0, status: placed }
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
        SELECT id, reference, cents, paid, status FROM orders
        WHERE customer = coalesce(${{ inputs.customer }}::integer, customer) AND id > ${{ inputs.after }}
        ORDER BY id LIMIT ${{ inputs.limit }}
  - name: rows
    value: !cel steps.read.result.rows
outputs:
  orders: !cel steps.rows.result
  next: !cel "size(steps.rows.result) < inputs.limit ? null : steps.rows.result[inputs.limit - 1].id"
