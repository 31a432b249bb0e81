# The payment provider's webhook. It sends `X-Signed: t=<seconds>,v1=<hex>`, an HMAC of the time, a dot and the body.
kind: Http.FromBodySignature
metadata: { name: signedDelivery }
scheme: Signature
signature: { header: x-signed, pattern: "v1=([0-9a-f]+)", encoding: hex }
timestamp: { header: x-signed, pattern: 't=(\d+)', unit: seconds }
base: [{ type: header, header: x-signed, pattern: 't=(\d+)' }, { type: literal, value: . }, { type: body }]
---
kind: Signature.Verifier
metadata: { name: provider }
maxSignatureAge: 5m
keys: [{ subject: provider, algorithm: hmac-sha256, secret: !cel secrets.webhookSecret }]
---
kind: Http.Api
metadata: { name: paymentsApi }
routes:
  - summary: Report a payment
    request:
      method: POST
      path: /
      schema:
        body:
          type: object
          required: [id, order, cents]
          properties:
            id: { type: string, pattern: '^[\w-]{1,100}$' }
            order: { type: integer, minimum: 1, maximum: 2147483647 }
            cents: { type: integer, minimum: 1, maximum: 100000000 }
    maxBodyBytes: 16384
    handler: !ref pay
    inputs: { id: !cel request.body.id, order: !cel request.body.order, cents: !cel request.body.cents }
    returns: [{ status: 200, content: { application/json: { body: !cel result } } }]
    catches:
      - { status: 404, when: !cel "error.?data.?violation.orValue('') == 'foreignKey'" }
      - { status: 500 }
---
# The payment and the start of the fulfilment commit together, so no paid order is forgotten.
kind: Sql.Transaction
metadata: { name: pay }
connection: !ref db
inputs: { id: !cel inputs.id, order: !cel inputs.order, cents: !cel inputs.cents }
steps: !ref credit
---
kind: Telo.Sequence
metadata: { name: credit }
inputType:
  type: object
  properties:
    id: { type: string, x-telo-span-attribute: payment.id }
    order: { type: integer, x-telo-span-attribute: order.id }
    cents: { type: integer }
steps:
  # A provider sends a delivery again until it is answered. One statement records the payment and credits it, so
  # however deliveries race or the application is killed, it counts once.
  - name: credited
    invoke: !ref query
    inputs:
      sql: !sql >-
        WITH payment AS (
          INSERT INTO payments VALUES (${{ inputs.id }}, ${{ inputs.order }}, ${{ inputs.cents }})
          ON CONFLICT DO NOTHING RETURNING "order", cents
        )
        UPDATE orders SET paid = paid + payment.cents FROM payment WHERE id = payment."order"
        RETURNING paid >= orders.cents AND status = 'placed' AS ready
  - name: isNew
    value: !cel size(steps.credited.result.rows) > 0
  - name: started
    when: !cel steps.isNew.result && steps.credited.result.rows[0].ready
    invoke: !ref fulfil
    inputs: { order: !cel inputs.order }
  - name: noted
    invoke: !ref Log.emit
    inputs:
      level: info
      message: A payment was reported
      attributes: { payment.id: !cel inputs.id, order.id: !cel inputs.order, new: !cel steps.isNew.result }
outputs:
  new: !cel steps.isNew.result
