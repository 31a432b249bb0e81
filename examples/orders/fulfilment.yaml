# What becomes of an order that is paid. It takes days, and holds nothing but rows in the database while it waits. Each
# step is recorded, so after a restart or an update any replica goes on where the run stopped.
kind: Journal.Journal
metadata: { name: runs }
connection: !ref db
---
kind: Local.Workflow
metadata: { name: fulfil }
journal: !ref runs
runId: !interpolate order-${{ inputs.order }}
inputs: { order: !cel inputs.order }
steps:
  - name: packing
    invoke: !ref advance
    inputs: { order: !cel inputs.order, status: packing, text: We have your payment and are packing it. }
  - name: parcel
    invoke: !ref shipment
    inputs: { order: !cel inputs.order }
  - name: shipped
    invoke: !ref advance
    inputs: { order: !cel inputs.order, status: shipped, text: !interpolate "It is on its way as ${{ steps.parcel.result.tracking }}." }
  - name: inTransit
    invoke: { kind: Durable.Sleep, for: !cel duration(variables.closeAfter) }
  - name: closed
    invoke: !ref advance
    inputs: { order: !cel inputs.order, status: closed, text: It should be with you by now. Tell us if it is not. }
---
kind: Local.Resumer
metadata: { name: resumer }
workflow: !ref fulfil
---
kind: Durable.Await
metadata: { name: shipment }
token: !interpolate shipment-${{ inputs.order }}
outputType:
  kind: Telo.JsonSchema
  schema: { type: object, required: [tracking], properties: { tracking: { type: string } } }
---
# The journal shares this connection. So the new status, its mail and the record of the step commit together, and happen once.
kind: Sql.Transaction
metadata: { name: advance }
connection: !ref db
inputs: { order: !cel inputs.order, status: !cel inputs.status, text: !cel inputs.text }
steps:
  kind: Telo.Sequence
  inputType:
    type: object
    properties: { order: { type: integer }, status: { type: string }, text: { type: string } }
  steps:
    - name: changed
      invoke: !ref query
      inputs:
        sql: !sql >-
          UPDATE orders SET status = ${{ inputs.status }} FROM users
          WHERE orders.id = ${{ inputs.order }} AND users.id = customer RETURNING email, reference
    - name: told
      invoke: !ref sendLater
      inputs:
        id: !interpolate ${{ inputs.status }}-${{ inputs.order }}
        message:
          to: !cel steps.changed.result.rows[0].email
          subject: !interpolate "Your order ${{ steps.changed.result.rows[0].reference }}: ${{ inputs.status }}"
          text: !cel inputs.text
---
kind: Http.Api
metadata: { name: shipmentsApi }
routes:
  - summary: Report that an order has left
    request:
      method: POST
      path: /
      schema:
        body:
          type: object
          required: [order, tracking]
          additionalProperties: false
          properties:
            order: { type: integer, minimum: 1 }
            tracking: { type: string, pattern: '^[\w-]{1,40}$' }
    authorization: { policy: !ref roles, action: ship }
    handler:
      kind: Local.Deliver
      journal: !ref runs
      await: !ref shipment
      token: !interpolate shipment-${{ inputs.order }}
      payload: { tracking: !cel inputs.tracking }
    inputs: { order: !cel request.body.order, tracking: !cel request.body.tracking }
    returns:
      - { status: 202, when: !cel result.delivered }
      # The order is not paid yet, or has left already.
      - { status: 409 }
    catches: [{ status: 500 }]
